#include "adapters/supervisor/supervisor.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "adapters/os/cgroup.h"
#include "adapters/supervisor/logs.h"
#include "base/error.h"
#include "base/log.h"
#include "core/codec/codec.h"

namespace slipway::supervisor {
namespace {

// A process that has run this long had started properly, whatever ends it later.
constexpr Duration kSettled = 30s;
constexpr Duration kStopGrace = 30s;
constexpr off_t kLogTail = 64 << 10;

std::filesystem::file_time_type written(const Job& job) {
  std::error_code missing;
  return std::filesystem::last_write_time(job.command.argv.front(), missing);
}

// Empty if it is missing or damaged.
StringMap read_record(const os::Path& file) {
  const auto text = os::read_file_if_present(file);
  try {
    return text ? decode_stored<StringMap>(*text, file) : StringMap{};
  } catch (const Error&) {
    return {};
  }
}

void write_record(const os::Path& file, const std::string& identity, const std::string& inputs, int starts) {
  const StringMap record = {{"identity", identity}, {"inputs", inputs}, {"starts", std::to_string(starts)}};
  os::update_file(file, encode_stored(record), 0600);
}

}  // namespace

Duration crash_backoff(int failures) { return std::min<Duration>(100ms * (1 << std::clamp(failures - 1, 0, 10)), 30s); }

std::optional<os::Process> recorded_process(const os::Path& records, const std::string& name) {
  return os::Process::find(read_record(records / name)["identity"]);
}

Supervisor::Supervisor(Settings settings) : settings_(std::move(settings)) {
  os::make_directories(settings_.logs, 0700);
  for (const std::string& name : os::list_directory(settings_.records)) {
    if (name.starts_with('.')) continue;
    StringMap record = read_record(settings_.records / name);
    Slot& slot = slots_[name];
    slot.process = os::Process::find(record["identity"]);
    slot.inputs = record["inputs"];
    slot.starts = static_cast<int>(parse_integer(record["starts"]).value_or(1));
    slot.started = SteadyClock::now();
    if (slot.process) log("adopted {} (pid {})", name, slot.process->pid());
  }
}

void Supervisor::start(const Job& job, Slot& slot) {
  const os::Fd output = os::open_file(log_file(job.name), O_WRONLY | O_CREAT | O_APPEND);
  slot.log_start = os::size_of(log_file(job.name));
  os::Command command = job.command;
  command.fds.resize(std::max<size_t>(3, command.fds.size()), -1);
  command.fds[1] = command.fds[2] = output.get();
  command.own_session = true;
  std::optional<os::Process> process;
  // The record is written before the program runs, so there is never a process that the next supervisor cannot find.
  const pid_t pid = os::spawn(command, [&](pid_t child) {
    for (const os::Path& parent : settings_.cgroup_parents) {
      os::set_cpu_weight(parent / job.name, job.weight);
      os::join_cgroup(parent / job.name, child);
    }
    // The kubelet has -999.
    if (job.is_killed_last) {
      const os::Path score = fmt::format("/proc/{}/oom_score_adj", child);
      try {
        os::write_all(os::open_file(score, O_WRONLY).get(), "-1000", score.native());
      } catch (const Error& error) {
        log("{} is not protected from the out-of-memory killer: {}", job.name, error.what());
      }
    }
    const std::string identity = os::Process::identity(child);
    write_record(settings_.records / job.name, identity, job.inputs, slot.starts + 1);
    process = os::Process::find(identity);
  });
  slot.process = std::move(process);
  slot.started = SteadyClock::now();
  ++slot.starts;
  log("started {} (pid {})", job.name, pid);
}

void Supervisor::stop(const std::string& name, Slot& slot) {
  if (!slot.kill_at) {
    log("stopping {}", name);
    slot.process->signal(SIGTERM);
    slot.kill_at = SteadyClock::now() + kStopGrace;
  } else if (SteadyClock::now() >= *slot.kill_at) {
    slot.process->signal(SIGKILL);
  }
}

void Supervisor::note_failure(const std::string& name, Slot& slot, std::string error) {
  slot.error = std::move(error);
  slot.not_before = SteadyClock::now() + crash_backoff(++slot.failures);
  log("{} failed: {}", name, slot.error);
}

void Supervisor::note_exit(const std::string& name, Slot& slot) {
  // An adopted process is not our child, so how it ended is not known.
  int status = 0;
  const bool reaped = ::waitpid(slot.process->pid(), &status, WNOHANG) > 0;
  slot.process.reset();
  if (std::exchange(slot.kill_at, std::nullopt)) return;
  const off_t from = std::max(slot.log_start, os::size_of(log_file(name)) - kLogTail);
  std::string error = last_error_line(os::read_range(log_file(name), from, kLogTail));
  if (reaped && WIFSIGNALED(status)) error = fmt::format("killed by signal {}", WTERMSIG(status));
  if (error.empty()) error = reaped ? fmt::format("exited with status {}", os::exit_code(status)) : "exited";
  note_failure(name, slot, error);
}

void Supervisor::reconcile(const std::vector<Job>& jobs) {
  for (const Job& job : jobs) slots_.try_emplace(job.name);
  for (auto& [name, slot] : slots_) {
    if (slot.process && slot.process->ended_within(0s)) note_exit(name, slot);
    if (slot.process && since(slot.started) > kSettled) slot.failures = 0;
    try {
      if (rotate_log(log_file(name))) slot.log_start = 0;
      // Without its record, the next supervisor would start a second copy.
      if (slot.process && os::size_of(settings_.records / name) == 0)
        write_record(settings_.records / name, os::Process::identity(slot.process->pid()), slot.inputs, slot.starts);
    } catch (const Error& error) {
      log("{}", error.what());
    }
    const auto job = std::ranges::find(jobs, name, &Job::name);
    if (job == jobs.end() || job->inputs != slot.inputs || slot.kill_at ||
        (!slot.process && written(*job) != slot.program)) {
      // What went wrong with the old inputs, or with a damaged program, says nothing of the new ones.
      slot.failures = 0;
      slot.not_before = {};
      if (slot.process) stop(name, slot);
    }
  }
  for (const Job& job : jobs) {
    Slot& slot = slots_[job.name];
    if (slot.process || SteadyClock::now() < slot.not_before) continue;
    slot.inputs = job.inputs;
    slot.program = written(job);
    try {
      slot.obstacle = job.obstacle ? job.obstacle() : "";
      if (slot.obstacle.empty()) start(job, slot);
    } catch (const Error& error) {
      note_failure(job.name, slot, error.what());
    }
  }
}

void Supervisor::wait(std::vector<int> others, const std::stop_token& stop) const {
  Duration pause = 5s;
  for (const auto& [name, slot] : slots_) {
    if (slot.process) others.push_back(slot.process->fd());
    if (!slot.process && slot.failures > 0 && slot.obstacle.empty()) {
      pause = std::clamp<Duration>(-since(slot.not_before), 1ms, pause);
    }
  }
  os::wait_readable(others, {pause, stop});
}

std::vector<ComponentStatus> Supervisor::status(const std::vector<Job>& jobs) const {
  std::vector<ComponentStatus> all;
  for (const Job& job : jobs) {
    const Slot& slot = slots_.at(job.name);
    ComponentStatus status{job.name,
                           job.version,
                           ComponentState::running,
                           slot.process ? slot.process->pid() : 0,
                           std::max(0, slot.starts - 1),
                           slot.failures,
                           slot.failures > 0 ? slot.error : ""};
    if (slot.kill_at) {
      status.state = ComponentState::stopping;
    } else if (!slot.process && !slot.obstacle.empty()) {
      status.state = ComponentState::waiting;
      status.detail = slot.obstacle;
    } else if (!slot.process) {
      status.state = ComponentState::crashing;
    }
    all.push_back(std::move(status));
  }
  for (const auto& [name, slot] : slots_) {
    if (slot.process && std::ranges::count(jobs, name, &Job::name) == 0)
      all.push_back({name, "", ComponentState::stopping, slot.process->pid()});
  }
  return all;
}

}  // namespace slipway::supervisor
