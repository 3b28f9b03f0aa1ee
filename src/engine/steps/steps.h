// One function for each kind of step. Each can be run twice.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// foundation.cpp
void fetch_assets(Operation& operation, const Step& step);
void create_keys(Operation& operation, const Step& step);
void change_cloud(Operation& operation, const Step& step);
void create_network(Operation& operation, const Step& step);
void start_network(Operation& operation, const Step& step);

// machine.cpp
void create_machine(Operation& operation, const Step& step);
void start_machine(Operation& operation, const Step& step);
void stop_machine(Operation& operation, const Step& step);
void stop_cluster(Operation& operation, const Step& step);
void reset_host(Operation& operation, const Step& step);
void enroll_node(Operation& operation, const Step& step);
void forget_node(Operation& operation, const Step& step);
void remove_node(Operation& operation, const Step& step);
void replace_node(Operation& operation, const Step& step);

// node.cpp
// The archives from `image load`. It comes before a new node's kubelet, so that no pod arrives ahead of its image.
void load_images(Operation& operation, const RosterEntry& node);
void stage_assets(Operation& operation, const Step& step);
void upgrade_agent(Operation& operation, const Step& step);
void configure_node(Operation& operation, const Step& step);
void settle_node(Operation& operation, const Step& step);
void update_apiserver(Operation& operation, const Step& step);
void update_control_plane(Operation& operation, const Step& step);
void update_node(Operation& operation, const Step& step);

// etcd.cpp
void bootstrap_etcd(Operation& operation, const Step& step);
void snapshot_etcd(Operation& operation, const Step& step);
void join_etcd(Operation& operation, const Step& step);
void leave_etcd(Operation& operation, const Step& step);
void update_etcd(Operation& operation, const Step& step);
void move_node(Operation& operation, const Step& step);

// cluster.cpp
void expose_api(Operation& operation, const Step& step);
void apply_manifests(Operation& operation, const Step& step);
void enforce_policies(Operation& operation, const Step& step);
void label_node(Operation& operation, const Step& step);

// reboot.cpp
void restart_node(Operation& operation, const Step& step);
void reboot_node(Operation& operation, const Step& step);
// Starts the apiserver and its clients, if a reboot stopped them and was interrupted. It does not wait for them.
void finish_interrupted_reboot(Operation& operation, const RosterEntry& node);
void roll_node(Operation& operation, const Step& step);

// drain.cpp
void drain_node(Operation& operation, const Step& step);
void uncordon_node(Operation& operation, const Step& step);
void release_node(Operation& operation, const Step& step);

// pools.cpp
void lease_host(Operation& operation, const Step& step);
void wipe_host(Operation& operation, const Step& step);
void return_host(Operation& operation, const Step& step);

// restore.cpp
void restore_keys(Operation& operation, const Step& step);
void record_restore(Operation& operation, const Step& step);
void stop_control_plane(Operation& operation, const Step& step);
void copy_etcd_data(Operation& operation, const Step& step);
void send_snapshot(Operation& operation, const Step& step);
void replace_etcd_ca(Operation& operation, const Step& step);
void switch_etcd_data(Operation& operation, const Step& step);
void start_etcd(Operation& operation, const Step& step);
void start_api(Operation& operation, const Step& step);

// post_restore.cpp
void reconcile_objects(Operation& operation, const Step& step);

// destroy.cpp
void save_last_backup(Operation& operation, const Step& step);
void empty_cloud(Operation& operation, const Step& step);
void destroy_machines(Operation& operation, const Step& step);
void return_all_hosts(Operation& operation, const Step& step);
void erase_cluster(Operation& operation, const Step& step);
// For a failure to see to what Kubernetes made in a cloud: throws it, unless the request forces. Returns the warning.
std::string give_up_on_cloud(const Operation& operation, Error error);

// rotation.cpp
void start_rotation(Operation& operation, const Step& step);
void rotate_keys(Operation& operation, const Step& step);

// addons.cpp
void change_addon(Operation& operation, const Step& step);

// hooks.cpp
void run_hook(Operation& operation, const Step& step);
void run_node_hooks(Operation& operation, HookPoint point, const std::string& node);

}  // namespace slipway::engine
