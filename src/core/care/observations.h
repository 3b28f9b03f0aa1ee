// All that a cluster's health is judged from, as plain values. app/status gathers them.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/care/snapshot.h"
#include "core/model/observed.h"
#include "core/model/probe.h"

namespace slipway::care {

enum class MachineState { running, stopped, missing };

struct NodeObservation {
  MachineState machine = MachineState::running;
  std::optional<NodeStatus> status;  // empty if its agent did not answer
  std::string agent_error;           // why the agent did not answer, or did not answer everything
  bool distrusted = false;           // the agent and the store believe different CAs
  std::optional<Vitals> vitals;
  std::optional<ProbeResult> probe;
  std::optional<EtcdView> etcd;  // never one from before the latest restore
  std::optional<IpAddress> new_address;
  std::string address_error;  // its address has gone, and which one replaces it is not clear
};

// A Deployment, DaemonSet or StatefulSet of an add-on's, with fewer ready pods than it should have.
struct UnreadyWorkload {
  std::string addon;
  std::string kind;
  std::string space;
  std::string name;
  int64_t ready = 0;
  int64_t wanted = 0;
  std::string pod;           // one that is not ready, if there is any
  std::string reason;        // Kubernetes' word for why, such as CrashLoopBackOff
  bool is_starting = false;  // each pod that is not ready is new, and has not failed
};

struct AddonObservations {
  Strings failed;
  Strings changing;  // an apply or a removal has begun, and has not ended
  std::vector<UnreadyWorkload> unready;
  std::string pause;              // who paused repairs and why, if anyone has
  std::string error;              // why they could not be read
  bool lacks_access = false;      // the caller may not list their workloads
  bool lacks_dns_record = false;  // as after slipway-system was deleted, with every other add-on's
};

struct Observations {
  WallClock::time_point time;
  bool shares_store = false;  // with other clusters, so commands need -c
  bool network_running = true;
  std::optional<std::string> lock_holder;
  std::map<std::string, NodeObservation> nodes;  // one for each node of the roster
  std::string api_error;                         // why the API did not answer
  ClusterSnapshot snapshot;                      // without pods
  AddonObservations addons;
  bool has_unenforced_policy = false;
  bool is_backup_key_exported = true;
  Strings unfinished_revocations;  // kubeconfigs' ids

  // Whether its Node is Ready, and has said so since the machine last booted.
  bool is_ready(const std::string& node) const;
};

}  // namespace slipway::care
