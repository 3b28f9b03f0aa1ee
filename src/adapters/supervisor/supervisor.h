// Keeps a set of processes running. They outlive it, and the next supervisor adopts them.
#pragma once

#include <map>
#include <optional>

#include "adapters/os/process.h"
#include "core/model/observed.h"

namespace slipway::supervisor {

struct Job {
  std::string name;
  std::string version;
  os::Command command;
  // A digest of all that the process reads only as it starts. It is restarted when this changes.
  std::string inputs;
  // What it must wait for before it starts, if anything. Asked only when it is not running.
  std::function<std::string()> obstacle;
  int weight = 1;               // its claim on the processors, beside the other jobs
  bool is_killed_last = false;  // when the machine runs out of memory; it needs CAP_SYS_RESOURCE
};

struct Settings {
  os::Path records;  // must not outlast the processes' boot, though it is harmless if it does
  os::Path logs;
  std::vector<os::Path> cgroup_parents;  // each process gets a cgroup of its own below each
};

// How long to hold back a process that has exited early this many times in a row.
Duration crash_backoff(int failures);

// The process that a supervisor with these records last started under that name, if it still runs.
std::optional<os::Process> recorded_process(const os::Path& records, const std::string& name);

// For one thread.
class Supervisor {
 public:
  explicit Supervisor(Settings settings);

  // Starts, restarts and stops processes to match `jobs`, without waiting for any. Call it again after wait().
  void reconcile(const std::vector<Job>& jobs);
  // Until a process ends, one is due to start, one of `others` is readable, or a few seconds pass.
  void wait(std::vector<int> others, const std::stop_token& stop) const;
  std::vector<ComponentStatus> status(const std::vector<Job>& jobs) const;

 private:
  struct Slot {
    std::optional<os::Process> process;
    std::string inputs;
    std::filesystem::file_time_type program;  // when the one that was last started had been written
    off_t log_start = 0;
    int starts = 0;
    int failures = 0;
    std::string error;
    std::string obstacle;
    SteadyClock::time_point started;
    SteadyClock::time_point not_before;
    std::optional<SteadyClock::time_point> kill_at;  // set while it is being stopped
  };

  void start(const Job& job, Slot& slot);
  void stop(const std::string& name, Slot& slot);
  void note_exit(const std::string& name, Slot& slot);
  void note_failure(const std::string& name, Slot& slot, std::string error);
  os::Path log_file(const std::string& name) const { return settings_.logs / (name + ".log"); }

  Settings settings_;
  std::map<std::string, Slot> slots_;
};

}  // namespace slipway::supervisor
