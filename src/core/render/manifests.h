// The Kubernetes objects that every cluster has.
#pragma once

#include "core/model/cluster.h"

namespace slipway::render {

// One JSON object each, in waves: those of one wave need only those of earlier ones. The last is CoreDNS.
std::vector<Strings> core_manifests(const Spec& spec, const Cluster& cluster);

Strings flatten(const std::vector<Strings>& waves);
// The same for two versions of one object.
std::string identity_of(const std::string& manifest);

// The table that tells agents where the controllers are.
std::string controllers_manifest(const Cluster& cluster);
// The admission policy that denies removed nodes, and its binding.
Strings tombstone_manifests(const Cluster& cluster);
// Enough of the record that a controller made of a joined node to remove it by.
std::string joined_manifest(const std::string& node);
// The labels that the steward keeps on a group's nodes.
std::string group_manifest(const std::string& group, const StringMap& labels);
// A pod that succeeds if it can run on the node and reach a Service.
std::string gate_manifest(const Spec& spec, const Cluster& cluster, const std::string& node);

}  // namespace slipway::render
