// The engine's Kubernetes port, over a real apiserver.
#pragma once

#include <mutex>
#include <set>

#include "adapters/kube/client.h"
#include "adapters/kube/pod_events.h"
#include "engine/ports/kubernetes.h"

namespace slipway::kube {

class Api : public ports::Kubernetes {
 public:
  Api(Connect connect, const http::Credentials& credentials)
      : client_(
            std::move(connect), [credentials] { return credentials; }, {}, Exemptions::as_needed) {}

  void check_ready() override;
  void check_takes_objects() override;
  void apply(const std::string& manifest) override;
  std::map<std::string, KubeNode> nodes() override;
  std::string dns_failure() override;
  ports::PodWarning dns_warning() override;
  bool dns_rolled_out() override;
  bool has_dns_record() override;
  Strings network_policies() override;
  void remove(const std::string& manifest) override;
  std::string controller_heartbeat() override;
  std::string run_pod(const std::string& manifest) override;

  // In nodes.cpp, with nodes().
  void remove_node(const std::string& node) override;
  void delete_pods(const std::string& node, ports::Pods which) override;
  void cordon(const std::string& node, ports::Cordon change) override;
  bool mark(const std::string& node, const Marks& old, const Marks& wanted) override;

  // In drain.cpp.
  Strings evict(const std::string& node) override;
  Strings cautions(const Strings& drained) override;
  Strings stranded_pods(const ports::Drains& drains) override;

  // In snapshot.cpp.
  care::ClusterSnapshot snapshot(ports::SnapshotOf parts) override;
  // In rotation.cpp.
  size_t rewrite_secrets() override;
  Strings reissue_token_secrets() override;
  std::vector<KeyHolder> key_holders(const std::string& since) override;
  void roll_workload(const std::string& path, const std::string& mark) override;

  Client& client() { return client_; }

 private:
  Client client_;
  PodEvents events_;
  std::mutex mutex_;
  // By node: the uids of the pods that were on it when its drain began.
  std::map<std::string, std::set<std::string>> residents_;
};

}  // namespace slipway::kube
