// Holds a component back until what it needs is there. One that starts too early spends seconds in its own back-off.
#pragma once

#include <array>
#include <atomic>

#include "adapters/os/fd.h"
#include "base/background_tasks.h"
#include "core/model/node_config.h"

namespace slipway::agent {

class Gates {
 public:
  // `wake` is raised when a gate opens.
  Gates(const NodeConfig& config, os::Event& wake);

  // What is awaited, or "" if the gate is open. A gate that has opened stays open.
  std::string obstacle(Gate gate) const;
  void open(Gate gate);
  // Whether this node's apiserver has answered at all, as a new one does for over a second before it is ready.
  bool apiserver_serves() const { return apiserver_serves_; }
  // For a loop that would only add to the load of an apiserver that is starting.
  void await(Gate gate, const std::stop_token& stop) const;

 private:
  // Opens the gate when `ask` stops throwing, and after a while regardless: a kubelet must run its pods with the API
  // down, and a component that is left to try says best what is wrong.
  void open_when(Gate gate, std::function<void(const std::stop_token&)> ask);

  os::Event& wake_;
  std::array<std::atomic<bool>, static_cast<size_t>(Gate::api) + 1> open_{};
  std::atomic<bool> apiserver_serves_ = false;
  BackgroundTasks probes_;
};

}  // namespace slipway::agent
