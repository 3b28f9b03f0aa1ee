// A provider as commands use it: the engine's Machines port, and the ways to look inside and to end a cluster.
#pragma once

#include <functional>

#include "adapters/os/files.h"
#include "engine/ports/machines.h"

namespace slipway {

class Provider : public ports::Machines {
 public:
  // To the node's agent, and to any apiserver.
  virtual os::Fd connect(const RosterEntry& node, const Deadline& deadline) = 0;
  virtual os::Fd connect_api(const Deadline& deadline) = 0;

  // With this process's own stdin, stdout and stderr. Returns the exit status.
  virtual int exec(const std::string& name, const Strings& argv) = 0;
  // False if the machine has no such file.
  virtual bool read(const std::string& name, const os::Path& file,
                    const std::function<void(std::string_view)>& take) = 0;
  // For a provider that keeps a copy of the spec: the nodes and machines that there are to be.
  virtual void assign_hosts(const Spec& /*spec*/) {}

  virtual void unstage(const std::string& sha256) = 0;
};

}  // namespace slipway
