// A box is a process that outlives the CLI as PID 1 of a namespace, in cgroups of its own. Killing it ends everything
// inside and frees every link and mount, which is why nothing can be left behind. Machines and the switch are boxes.
#pragma once

#include <functional>

#include "adapters/os/process.h"

namespace slipway::local {

class Box {
 public:
  // `label` names its cgroups, and holds the cluster's id.
  Box(os::Path folder, std::string label) : folder_(std::move(folder)), label_(std::move(label)) {}

  const os::Path& folder() const { return folder_; }
  std::optional<os::Process> process() const;
  os::Fd network_namespace() const;

  // Runs `launcher`, a command that calls enter(), and returns once the box has said that it is up.
  void start(const Strings& launcher) const;
  // A power cut. It also clears up after a box that died by itself.
  void stop() const;

  // For the launcher. `life` runs inside the box; it calls `up` once it is, and the launcher then exits.
  void enter(const std::function<void(const std::function<void()>& up)>& life) const;

 private:
  std::vector<os::Path> prepare_cgroups() const;

  os::Path folder_;
  std::string label_;
};

}  // namespace slipway::local
