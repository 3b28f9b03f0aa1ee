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

  // A power cut. Each is refused by a provider that cannot bring the power back.
  virtual void stop(const std::string& name) = 0;
  virtual void stop_all() = 0;
  // Every machine but those to `skip`. `gone` is told of each that a second try could not reach. Returns warnings.
  virtual Strings destroy_all(const Strings& skip, const std::function<void(const std::string&)>& gone) = 0;
};

}  // namespace slipway
