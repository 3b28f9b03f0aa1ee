// kill_tree() of adapters/os/process.h.
#include <csignal>
#include <map>

#include "adapters/os/process.h"
#include "base/error.h"

namespace slipway::os {
namespace {

// A stopped process starts no other, so the search ends long before this.
constexpr int kMostSweeps = 100;

struct Lineage {
  pid_t parent = 0;
  pid_t session = 0;
};

Lineage lineage_of(pid_t pid) {
  const std::string stat = read_file(fmt::format("/proc/{}/stat", pid));
  // After the command's name come the state, the parent, the process group and the session.
  const Strings fields = words(stat.substr(stat.rfind(')') + 1));
  if (fields.size() < 4) return {};
  return {static_cast<pid_t>(parse_integer(fields[1]).value_or(0)),
          static_cast<pid_t>(parse_integer(fields[3]).value_or(0))};
}

// Returns whether it found any that `tree` lacked.
bool stop_more(pid_t root, std::map<pid_t, Process>& tree) {
  const size_t known = tree.size();
  const auto belongs = [&](pid_t pid) {
    const Lineage lineage = lineage_of(pid);
    return lineage.session == root || lineage.parent == root || tree.contains(lineage.parent);
  };
  for (const std::string& name : list_directory("/proc")) {
    const auto pid = static_cast<pid_t>(parse_integer(name).value_or(0));
    if (pid <= 0 || tree.contains(pid)) continue;
    try {
      if (!belongs(pid)) continue;
      // Asked again once it is held, in case its pid has passed to another meanwhile.
      auto process = Process::find(Process::identity(pid));
      if (!process || !belongs(pid)) continue;
      process->signal(SIGSTOP);
      tree.emplace(pid, std::move(*process));
    } catch (const Error&) {
      // It has ended, or it runs as a user whom this one may not signal.
    }
  }
  return tree.size() > known;
}

}  // namespace

// A process group would not do: a child that is given one loses the terminal, and a shell gives each job its own.
void kill_tree(pid_t child) {
  ::kill(child, SIGSTOP);
  std::map<pid_t, Process> tree;
  for (int sweep = 0; sweep < kMostSweeps && stop_more(child, tree);) ++sweep;
  ::kill(child, SIGKILL);
  for (const auto& [pid, process] : tree) process.signal(SIGKILL);
  const Deadline deadline = 5s;
  for (const auto& [pid, process] : tree) process.ended_within(deadline.remaining());
}

}  // namespace slipway::os
