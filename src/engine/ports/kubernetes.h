// The Kubernetes API, as the engine uses it.
#pragma once

#include "core/care/snapshot.h"
#include "core/model/observed.h"

namespace slipway::ports {

enum class Cordon {
  on,         // for the operator
  off,        // whoever set it
  borrow,     // on, and noted as Slipway's unless it was on already
  give_back,  // off, if it is Slipway's
};

// Each includes those before it.
enum class SnapshotOf { nodes, volumes, workloads };

enum class Pods { all, dns };

// Why a pod has not started, in the words of its latest warning event.
struct PodWarning {
  std::string text;       // empty when there is none
  bool is_fatal = false;  // the container runtime keeps refusing it, so waiting will not help
};

// What a plan does to the nodes that pods can run on.
struct Drains {
  Strings drained;                                            // in turn
  Strings removed;                                            // those of them that do not come back
  std::map<std::string, Marks> added;                         // the nodes that join first
  std::map<std::string, std::pair<Marks, Marks>> relabelled;  // the old labels and taints, and the new
};

class Kubernetes {
 public:
  virtual ~Kubernetes() = default;

  // Throws unless an apiserver is ready.
  virtual void check_ready() = 0;
  // Passes sooner on a new apiserver: once it lacks only its built-in roles and priority classes.
  virtual void check_takes_objects() = 0;
  // Server-side apply of one object, given as JSON.
  virtual void apply(const std::string& manifest) = 0;
  virtual std::map<std::string, KubeNode> nodes() = 0;
  // Why CoreDNS's pods are not serving, in their own words where they have any. Empty if nothing is plainly broken.
  virtual std::string dns_failure() = 0;
  // Of a CoreDNS pod that has yet to start.
  virtual PodWarning dns_warning() { return {}; }
  // Whether CoreDNS has no pod left from an earlier version of its Deployment.
  virtual bool dns_rolled_out() = 0;
  // The steward repairs CoreDNS from that record.
  virtual bool has_dns_record() = 0;
  // Each as "NAMESPACE/NAME".
  virtual Strings network_policies() = 0;
  // It is no error if the object, or the Node, is already gone.
  virtual void remove(const std::string& manifest) = 0;
  virtual void remove_node(const std::string& node) = 0;
  virtual void cordon(const std::string& node, Cordon change) = 0;
  // Takes `old` off the Node and puts `wanted` on. Returns false if there is no such Node yet.
  virtual bool mark(const std::string& node, const Marks& old, const Marks& wanted) = 0;

  // Asks each pod that should leave the node to do so. Returns those that are still there, with why.
  virtual Strings evict(const std::string& node) = 0;
  // At once, for a node whose kubelet will never confirm their end.
  virtual void delete_pods(const std::string& node, Pods which) = 0;
  virtual care::ClusterSnapshot snapshot(SnapshotOf parts) = 0;
  // What may hold up the draining of these nodes.
  virtual Strings cautions(const Strings& drained) = 0;
  // A warning for each set of pods that no other node could take.
  virtual Strings stranded_pods(const Drains& /*drains*/) { return {}; }
  // When the leading controller-manager last renewed its lease.
  virtual std::string controller_heartbeat() = 0;
  // Starts the pod if need be, and again if it has failed. Returns "" once it has succeeded, and its state until then.
  // Throws if the container runtime keeps refusing it.
  virtual std::string run_pod(const std::string& manifest) = 0;

  // Has each Secret stored again, under the key that writes now. Returns how many there are.
  virtual size_t rewrite_secrets() = 0;
  // Has each Secret that holds a service account's token get a new one. Returns their names.
  virtual Strings reissue_token_secrets() = 0;
  // The pods that mount the authority or a token, and have run since before that time.
  virtual std::vector<KeyHolder> key_holders(const std::string& since) = 0;
  // Starts a rolling restart, once for each `mark`.
  virtual void roll_workload(const std::string& path, const std::string& mark) = 0;
};

}  // namespace slipway::ports
