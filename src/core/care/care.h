// Deciding what a cluster needs that nobody has asked for: a repair, more nodes or fewer. It touches nothing.
#pragma once

#include "core/care/snapshot.h"
#include "core/model/care.h"
#include "core/model/cluster.h"

namespace slipway::care {

struct Situation {
  const Spec& spec;  // with its headcount
  const Cluster& cluster;
  const ClusterSnapshot& snapshot;
  const CareRecord& record;
  Duration now;  // since 1970
  // By group: a cloud's zones, or the zone of each free host of its pool.
  std::map<std::string, Strings> zones;
  Strings shared_faults;  // of the latest health verdict
};

// What is noticed from one look to the next. Losing it only makes the waits begin again.
struct Watch {
  std::map<std::string, Duration> unhealthy_since;
  std::map<std::string, Duration> underused_since;
};

struct Verdict {
  std::optional<Task> task;
  Strings holds;                 // why something that is due is not being done
  bool is_mass_failure = false;  // or any other cause that lies in no one node
};

bool needs_care(const Spec& spec);

// Why the node is unhealthy, or "".
std::string unhealthy_reason(const ClusterSnapshot& snapshot, const std::string& node, const AutoHealSpec& rules);
// The hold that an unfinished restore or recovery puts on healing and scaling, or "".
std::string restore_hold(const Cluster& cluster);
Verdict heal(const Situation& situation, Watch& watch);

// Why the node cannot go to save a machine, or "".
std::string obstacle_to_removal(const ClusterSnapshot& snapshot, const std::string& node);
Verdict scale(const Situation& situation, Watch& watch);
// What a node of each group that scales has left beside its daemons, to remember for when the group has none.
std::map<std::string, StringMap> capacities(const Situation& situation);

// Healing comes first. A mass failure, a shared fault or an unfinished restore stops both.
Verdict decide(const Situation& situation, Watch& watch);

}  // namespace slipway::care
