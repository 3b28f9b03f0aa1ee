// One function for each kind of step. Each can be run twice.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

void fetch_assets(Operation& operation, const std::string& cluster);
void create_keys(Operation& operation, const std::string& cluster);
void create_network(Operation& operation, const std::string& cluster);
void start_network(Operation& operation, const std::string& cluster);
void expose_api(Operation& operation, const std::string& cluster);

void create_machine(Operation& operation, const std::string& node);
void start_machine(Operation& operation, const std::string& node);
void enroll_node(Operation& operation, const std::string& node);
void configure_node(Operation& operation, const std::string& node);

void bootstrap_etcd(Operation& operation, const std::string& cluster);
void apply_manifests(Operation& operation, const std::string& cluster);

}  // namespace slipway::engine
