// What Slipway does when it is run on a machine, or to make one, rather than by an operator.
#pragma once

#include <string>

namespace slipway::app {

// The agent, with the steward in it on controllers.
void run_agent();

// The two halves of enrolment, which the engine calls over the provider's channel.
std::string node_public_key();
void enrol_node(std::string_view enrolment);

// The local provider's launchers.
void launch_switch(const std::string& cluster_folder);
void launch_machine(const std::string& cluster_folder, const std::string& name);

}  // namespace slipway::app
