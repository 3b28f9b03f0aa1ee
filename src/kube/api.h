// The engine's Kubernetes port, over a real apiserver.
#pragma once

#include "kube/client.h"
#include "ports/kubernetes.h"

namespace slipway::kube {

class Api : public ports::Kubernetes {
 public:
  Api(const Endpoint& server, const http::Credentials& credentials)
      : client_(server, [credentials] { return credentials; }) {}

  void check_ready() override;
  void apply(const std::string& manifest) override;
  std::map<std::string, KubeNode> nodes() override;
  std::string dns_failure() override;

  Client& client() { return client_; }

 private:
  Client client_;
};

}  // namespace slipway::kube
