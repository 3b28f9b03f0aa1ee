// A machine's init: it sets the machine up, keeps its agent running, and runs commands for the host.
//
// Commands are started by init and not entered from outside, so that none has a parent beyond the PID namespace, whose
// end would then wait on that parent.
#pragma once

#include "providers/local/box.h"
#include "providers/local/files.h"

namespace slipway::local {

Box machine_box(const ClusterFolder& cluster, const std::string& name);

// The launcher's work.
void launch_machine(const ClusterFolder& cluster, const std::string& name);

// Runs a command on the machine with these as its stdin, stdout and stderr, and returns its exit status. The command is
// killed if the caller goes away.
int run_on_machine(const Box& machine, const Strings& argv, const std::vector<int>& streams, const Deadline& deadline);

}  // namespace slipway::local
