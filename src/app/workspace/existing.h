// The way to a cluster that was built elsewhere. It goes through `kubectl proxy` on a private socket, so that whatever
// kubectl can do to log in, such as running a cloud's plugin, works.
#pragma once

#include <thread>

#include "adapters/kube/client.h"
#include "adapters/os/process.h"
#include "core/model/cluster.h"

namespace slipway::app {

class ExistingCluster {
 public:
  // Throws if the cluster does not answer.
  ExistingCluster(const ExistingProviderSpec& spec, os::Path kubectl);

  // For KUBECONFIG: the operator's own files, behind one that chooses the context.
  const std::string& kubeconfig() const { return kubeconfig_; }
  const Existing& identity() const { return identity_; }
  Version version();
  kube::Client& client() { return client_; }
  // With this process's own streams. Returns the exit status.
  int hand_over(const Strings& arguments) const;

 private:
  os::Command command(const Strings& arguments) const;
  std::string ask(const Strings& arguments) const;
  void serve(const std::stop_token& stop) const;

  const os::TempDir folder_;
  const os::Path kubectl_;
  std::string kubeconfig_;
  Existing identity_;
  kube::Client client_;
  std::jthread proxy_;
};

}  // namespace slipway::app
