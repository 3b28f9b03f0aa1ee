// What `slipway serve` does to a cluster unasked, and remembers having done.
#pragma once

#include "core/model/spec.h"

namespace slipway {

namespace task {
inline const std::string kRestart = "restart";
inline const std::string kReboot = "reboot";
inline const std::string kReplace = "replace";
inline const std::string kGrow = "grow";
inline const std::string kShrink = "shrink";
inline const Strings kRepairs = {kRestart, kReboot, kReplace};  // in the order that they are tried
}  // namespace task

struct Task {
  std::string kind;
  std::string group;
  Strings nodes;
  std::string node_id;  // in a repair, unless the node is missing
  std::string reason;
  Headcount after;  // in scaling: the group's nodes
  Headcount before;
};

enum class TaskResult { succeeded, failed, refused };

struct FinishedTask {
  std::string kind;
  std::string group;
  Strings nodes;
  std::string node_id;
  Strings zones;  // where it failed to make a machine
  TaskResult ending = TaskResult::succeeded;
  Duration ended{};  // since 1970
};

struct CareRecord {
  std::vector<FinishedTask> deeds;              // of the last day, oldest first
  std::map<std::string, StringMap> capacities;  // by group and kind of machine

  // If a task has failed on no node in particular, that counts against each of its zones.
  void add(const Task& task, TaskResult ending, const Strings& failed_nodes, Duration now);
};

}  // namespace slipway
