// Tells each node the NetworkPolicy rules of its own pods.
#pragma once

#include "adapters/os/fd.h"
#include "adapters/protocol/policy_tables.h"
#include "base/background_tasks.h"
#include "core/policy/objects.h"
#include "node/steward/duties.h"
#include "node/steward/mirror.h"

namespace slipway::steward {

class PolicyPublisher {
 public:
  PolicyPublisher(int api_proxy_port, const Mirror<NodeSummary>& nodes);

  void nodes_changed() { changed_.raise(); }
  Strings problems() const { return tasks_.problems(); }

 private:
  // These are watched only while there is a policy.
  struct Workloads {
    Mirror<policy::Pod> pods;
    Mirror<StringMap> namespaces;
    BackgroundTasks watches;
  };
  struct NodeTable {
    policy::NodePods pods;
    protocol::RulesParts parts;
  };
  using NodeTables = std::map<std::string, NodeTable>;

  void serve(BackgroundTask& task);
  // Returns false if something has yet to be listed.
  bool update(NodeTables& tables, const Workloads& workloads) const;
  void publish(kube::Client& client, const NodeTables& tables) const;

  const int api_proxy_port_;
  const Mirror<NodeSummary>& nodes_;
  os::Event changed_;
  Mirror<policy::Policy> policies_;
  Mirror<protocol::RulesPart> published_;
  BackgroundTasks tasks_;
};

}  // namespace slipway::steward
