// One function for each kind of step. Each can be run twice.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// foundation_steps.cpp
void fetch_assets(Operation& operation, const Step& step);
void create_keys(Operation& operation, const Step& step);
void change_cloud(Operation& operation, const Step& step);
void create_network(Operation& operation, const Step& step);
void start_network(Operation& operation, const Step& step);

// machine_steps.cpp
void create_machine(Operation& operation, const Step& step);
void start_machine(Operation& operation, const Step& step);
void enroll_node(Operation& operation, const Step& step);
void forget_node(Operation& operation, const Step& step);
void remove_node(Operation& operation, const Step& step);
void replace_node(Operation& operation, const Step& step);

// node_steps.cpp
// The archives from `image load`. It comes before a new node's kubelet, so that no pod arrives ahead of its image.
void load_images(Operation& operation, const RosterEntry& node);
void stage_assets(Operation& operation, const Step& step);
void upgrade_agent(Operation& operation, const Step& step);
void start_control_plane(Operation& operation, const Step& step);
void configure_node(Operation& operation, const Step& step);
void settle_node(Operation& operation, const Step& step);
void update_apiserver(Operation& operation, const Step& step);
void update_control_plane(Operation& operation, const Step& step);
void update_node(Operation& operation, const Step& step);
void roll_node(Operation& operation, const Step& step);

// etcd_steps.cpp
void bootstrap_etcd(Operation& operation, const Step& step);
void snapshot_etcd(Operation& operation, const Step& step);
void join_etcd(Operation& operation, const Step& step);
void leave_etcd(Operation& operation, const Step& step);
void update_etcd(Operation& operation, const Step& step);
void move_node(Operation& operation, const Step& step);

// cluster_steps.cpp
void expose_api(Operation& operation, const Step& step);
void apply_manifests(Operation& operation, const Step& step);
void label_node(Operation& operation, const Step& step);

// rotation.cpp
void rotate_keys(Operation& operation, const Step& step);

// addons.cpp
void change_addon(Operation& operation, const Step& step);

// hooks.cpp
void run_hook(Operation& operation, const Step& step);
void run_node_hooks(Operation& operation, HookPoint point, const std::string& node);

}  // namespace slipway::engine
