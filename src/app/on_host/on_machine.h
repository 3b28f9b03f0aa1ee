// What Slipway does when it is run on a machine, or to make one, rather than by an operator.
#pragma once

#include <optional>
#include <string>

namespace slipway::app {

// The agent, with the steward in it on controllers.
void run_agent();

// Nothing unless this program was run by the CNI plugin's name. Otherwise its exit status.
std::optional<int> run_as_cni_plugin(std::string_view program);

// The two halves of enrolment, which the engine calls over the provider's channel.
std::string node_public_key();
void enrol_node(std::string_view enrolment);

// What the SSH provider runs on a host. Each takes lines of JSON on stdin, and answers each on stdout.
void inspect_host();
void reach_peers();
void install_host();
void reset_host(const std::string& cluster_id, bool with_backups = false);
void halt_host();
// Joins stdin and stdout to an address.
void dial(const std::string& target);

// The local provider's launchers.
void launch_switch(const std::string& cluster_folder);
void launch_machine(const std::string& cluster_folder, const std::string& name);
// What it runs on one machine for the good of all. `paths` is a JSON list.
void unpack_images(std::string_view paths);

}  // namespace slipway::app
