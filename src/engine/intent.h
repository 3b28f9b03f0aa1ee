// What can be asked of a cluster. Each goes through change().
#pragma once

#include <variant>

#include "core/model/care.h"
#include "engine/ports/backups.h"

namespace slipway::engine::intent {

// Makes the cluster, or brings it to the request's spec.
struct Apply {};

// To a revision that worked. If its programs cannot read today's data, that takes a restore.
struct Rollback {
  std::optional<int> revision;
};

// In place; or, if the store has no such cluster, as a new one.
struct Restore {
  std::string backup;                           // its id, file or URL, or `latest`
  std::optional<Secret> key;                    // the cluster's when absent
  std::shared_ptr<const ports::Backup> opened;  // if the caller has had to read it already
  bool anew = false;                            // do not resume an earlier restore of it
};

// From the data that one controller has, after the loss of quorum.
struct Recover {
  std::string survivor;
  bool anew = false;
};

struct Rotate {
  Strings subjects;
  bool restart_pods = false;
  bool force = false;  // retire the old keys whoever still holds them
};

// Drains each node in turn, runs the command on it and reboots it.
struct Roll {
  Strings command;
};

struct Reboot {
  std::string node;
  bool force = false;  // even if that costs etcd its quorum
};

struct Drain {
  std::string node;
  std::optional<Duration> timeout;
};

struct Uncordon {
  std::string node;
};

struct RemoveNode {
  std::string node;
  bool gone = false;  // do not insist that it answers
};

struct ReplaceNode {
  std::string node;
};

// Removes a node if it is one, and takes all that Slipway made off its host.
struct ResetHost {
  std::string node;
};

// The healer's and the autoscaler's. Each has its reason checked again, and may be repeated after a kill.
struct Repair {
  Task task;
};
struct Autoscale {
  Task task;
};

// Makes or removes `nodes`, dead or not, and changes no other.
struct Resize {
  Strings nodes;
  std::optional<Spec> fallback;  // if the request's spec would change a controller
};

// Starts the node, or else whatever is stopped. A cluster that has never been ready is finished.
struct Start {
  std::string node;
};

// Cuts the power of the node, or else of every machine.
struct Stop {
  std::string node;
};

struct Destroy {
  std::optional<bool> cloud_volumes;    // whether those that Kubernetes made are deleted
  bool force = false;                   // though the cluster cannot clean its cloud up
  bool skip_silent_pool_hosts = false;  // they are wiped by whoever draws them next
};

// Takes the lock from whoever holds it, and has the agents refuse them.
struct Unlock {};

// The end of `state recover`: fences the agents, and gives these nodes the new store's keys.
struct Reconnect {
  Strings nodes;
};

// The network and blank machines, with nothing on them. Benchmarks run other tools on these.
struct BareMachines {};

}  // namespace slipway::engine::intent

namespace slipway::engine {

using Intent =
    std::variant<intent::Apply, intent::Rollback, intent::Restore, intent::Recover, intent::Rotate, intent::Roll,
                 intent::Reboot, intent::Drain, intent::Uncordon, intent::RemoveNode, intent::ReplaceNode,
                 intent::ResetHost, intent::Repair, intent::Autoscale, intent::Resize, intent::Start, intent::Stop,
                 intent::Destroy, intent::Unlock, intent::Reconnect, intent::BareMachines>;

}  // namespace slipway::engine
