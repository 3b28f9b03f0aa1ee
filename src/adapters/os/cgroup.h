// Control groups, version 1 and version 2.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "adapters/os/files.h"

namespace slipway::os {

struct CgroupHierarchy {
  std::string controllers;  // "cpu,cpuacct" or "name=systemd"; empty for version 2
  Path mount;
  Path own;  // this process's group, as a folder under `mount`
};

// Whether /sys/fs/cgroup is version 2 alone.
bool cgroups_are_unified();

// The version 2 hierarchy if there is no other, and otherwise each mounted one of version 1.
std::vector<CgroupHierarchy> cgroup_hierarchies();

// Makes the group if need be, and moves a process into it.
void join_cgroup(const Path& group, pid_t pid);

// Version 2: lets the group's children use the controllers that Kubernetes needs. It must hold no process itself.
void delegate_controllers(const Path& group);

// The group's claim on the processors when they are short, where an ordinary group has 1. It is cut to the most that
// the kernel takes. Nothing happens if the hierarchy does not share out processors.
void set_cpu_weight(const Path& group, int64_t weight);

// Removes a group and those below it, once the processes in them have finished dying.
void remove_cgroup(const Path& group, const Deadline& deadline);

}  // namespace slipway::os
