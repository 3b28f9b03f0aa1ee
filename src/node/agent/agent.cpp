#include "node/agent/agent.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "adapters/os/cgroup.h"
#include "adapters/os/socket.h"
#include "base/error.h"
#include "base/log.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "node/agent/config_files.h"
#include "node/agent/era.h"
#include "node/agent/etcd_damage.h"
#include "node/agent/identity.h"
#include "node/agent/programs.h"
#include "node/agent/service.h"
#include "node/agent/staging.h"
#include "node/host/inspect.h"

namespace slipway::agent {
namespace {

// Components live beside the agent's cgroup and not in it, so that whatever ends the agent's group spares them.
std::vector<os::Path> component_cgroups() {
  std::vector<os::Path> parents;
  for (const os::CgroupHierarchy& hierarchy : os::cgroup_hierarchies()) {
    parents.push_back(hierarchy.mount / "slipway");
    // The kubelet gives pods a weight of 1 for each core. With no more than that, etcd, the apiserver and HAProxy wait
    // so long on a busy node that health checks fail.
    os::set_cpu_weight(parents.back(), 4 * ::sysconf(_SC_NPROCESSORS_ONLN));
    if (hierarchy.controllers.empty()) os::delegate_controllers(parents.back());
  }
  return parents;
}

std::optional<Enrolment> await_enrolment(const std::stop_token& stop) {
  os::make_directories(layout::kData);
  const os::Fd changes(checked(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "watch", layout::kData));
  checked(::inotify_add_watch(changes.get(), layout::kData.c_str(), IN_MOVED_TO), "watch", layout::kData);
  while (!stop.stop_requested()) {
    if (const auto config = saved_config()) enrol_again(*config);
    if (auto found = enrolment()) return found;
    std::array<char, 4096> events;
    if (os::wait_readable({changes.get()}, {1min, stop}))
      checked(::read(changes.get(), events.data(), events.size()), "read events");
  }
  return std::nullopt;
}

}  // namespace

Agent::Agent(Enrolment enrolment, ControllerWork controller_work)
    : enrolment_(std::move(enrolment)), controller_work_(std::move(controller_work)) {}

NodeState Agent::state() {
  const std::scoped_lock lock(configuring_);
  NodeState state{saved_config(), previous_config(), {}, status(), std::string(slipway_version()), own_build()};
  state.features = feature::kAll;
  state.size = host::own_size();
  if (const auto current = runtime()) state.drift = current->drift();
  if (!state.config) {
    state.previous.reset();
    return state;
  }
  if (std::string damage = node_key_damage(state.config->node); !damage.empty())
    state.drift.push_back(std::move(damage));
  if (std::string failure = load_failure_.get(); !failure.empty()) state.drift.push_back(std::move(failure));
  state.etcd_damage = etcd_damage(*state.config, state.status);
  for (std::string& program : damaged_programs(*state.config, state.status))
    state.drift.push_back(program + " is damaged");
  state.addresses = host::addresses_on(state.config->node.traits.link);
  return state;
}

void Agent::configure(const protocol::Delivery& delivery) {
  const NodeConfig& config = delivery.config;
  if (config.cluster_id != enrolment_.cluster_id || config.node.name != enrolment_.node) {
    throw Error(ErrorKind::conflict, "this is node {} of cluster {}, and the config is for node {} of cluster {}",
                enrolment_.node, enrolment_.cluster_id, config.node.name, config.cluster_id);
  }
  const std::scoped_lock lock(configuring_);
  const NodeConfig old = saved_config().value_or(NodeConfig{});
  // Its keys could no longer read what is stored.
  if (config.era < old.era || config.key_generation < old.key_generation)
    throw Error(ErrorKind::conflict, "the node has later keys than this store, which must be an old copy");
  save_config(delivery);
  repair_node_key(config.node);
  obey(config.operators_authority);
  hear_of_era(config.era);
  reload();
  // Only of what is new, so that an old failure does not stand in the way of stopping a component.
  const bool is_new =
      std::tie(old.files, old.sysctls, old.blocks) != std::tie(config.files, config.sysctls, config.blocks);
  if (const auto current = runtime(); is_new && current && !current->failures().empty())
    throw Error(ErrorKind::failed, "{}", join(current->failures(), "; "));
}

void Agent::revert() {
  const std::scoped_lock lock(configuring_);
  if (revert_config()) reload();
}

void Agent::reload() {
  const int number = ++delivered_;
  delivery_.raise();
  if (!poll_until(30s, [&] { return reported_ >= number; }))
    throw Error(ErrorKind::outcome_unknown, "the agent has not taken up its config");
  if (const std::string failure = load_failure_.get(); !failure.empty()) throw Error(ErrorKind::failed, "{}", failure);
}

void Agent::retire_for(const os::Path& successor) {
  successor_.set(successor);
  wake_.raise();
}

NodeStatus Agent::status() const {
  NodeStatus status = status_.get();
  status.boot_id = trim(os::read_file("/proc/sys/kernel/random/boot_id"));
  if (std::string failure = load_failure_.get(); !failure.empty()) status.problems.push_back(std::move(failure));
  if (const auto current = runtime()) {
    for (std::string& problem : current->problems()) status.problems.push_back(std::move(problem));
    if (const std::string damage = node_key_damage(current->config().node); !damage.empty())
      status.problems.push_back(damage + "; `slipway apply` writes it again");
  } else if (is_config_damaged()) {
    status.problems.push_back(kConfigIsLost);
  }
  return status;
}

void Agent::replace_runtime() {
  // The old loops must have ended before new ones touch the same files and sockets.
  auto last = runtime();
  runtime_.set(nullptr);
  poll_until(30s, [&] { return last.use_count() <= 1; });
  last.reset();
  if (auto config = saved_config())
    runtime_.set(std::make_shared<Runtime>(std::move(*config), wake_, controller_work_));
}

void Agent::load_configs(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    delivery_.clear();
    std::string failure = load_failure_.get();
    if (const int number = delivered_; loaded_ != number || !failure.empty()) {
      const std::string earlier = std::exchange(failure, "");
      try {
        replace_runtime();
      } catch (const std::exception& error) {
        failure = fmt::format("cannot apply the config: {}", error.what());
        if (failure != earlier) log("{}", failure);
      }
      load_failure_.set(failure);
      loaded_ = number;
      wake_.raise();
    }
    os::wait_readable({delivery_.fd()}, {failure.empty() ? 1h : 2s, stop});
  }
}

// With no runtime, what the last one ran is kept running, and what it held back stays held back.
void Agent::reconcile(supervisor::Supervisor& supervisor) {
  const auto current = runtime();
  if (current && followed_.lock() != current) {
    followed_ = current;
    last_config_ = current->config();
  }
  if (!current && last_jobs_.empty()) return;
  const std::vector<supervisor::Job> jobs = current_jobs(last_config_, current ? current->jobs() : last_jobs_);
  supervisor.reconcile(jobs);
  const NodeStatus status{supervisor.status(jobs)};
  status_.set(status);
  if (!current) return;
  last_jobs_ = current->jobs();
  for (supervisor::Job& job : last_jobs_) {
    const ComponentStatus& seen = *status.find(job.name);
    job.obstacle = [awaited = seen.state == ComponentState::waiting ? seen.detail : ""] { return awaited; };
  }
}

os::Path Agent::run(const std::stop_token& stop) {
  supervisor::Supervisor supervisor({layout::kProcesses, layout::kLogs, component_cgroups()});
  const std::jthread loader([this](const std::stop_token& ended) { load_configs(ended); });
  while (!stop.stop_requested()) {
    wake_.clear();
    if (!successor_.get().empty()) break;
    const int number = loaded_;
    try {
      reconcile(supervisor);
      if (reported_.exchange(number) == 0 && number != 0) confirm_upgrade();
      supervisor.wait({wake_.fd()}, stop);
    } catch (const std::exception& error) {
      log("cannot supervise the components: {}", error.what());
      status_.set({{}, {fmt::format("cannot supervise the components: {}", error.what())}});
      reported_ = number;
      os::wait_readable({wake_.fd()}, {2s, stop});
    }
  }
  return successor_.get();
}

void run_agent(const ControllerWork& controller_work) {
  if (os::exists(layout::kHostRecord)) label_staged_files();
  hand_over_to_upgrade();
  // Components inherit these. A proxy that the host sets for every service must not carry the cluster's traffic.
  ::setenv("PATH", layout::kPath.c_str(), 1);
  for (const std::string& name : words("HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NOTIFY_SOCKET")) {
    ::unsetenv(name.c_str());
    ::unsetenv(lower(name).c_str());
  }
  const os::Fd only_one = os::lock_file(layout::kRun + "/agent.lock", 5s);
  if (!only_one) throw Error(ErrorKind::locked, "an agent is already running on this machine");
  const os::Fd signals = os::take_signals({SIGTERM, SIGINT});
  std::stop_source stop;
  const std::jthread listener([&](const std::stop_token& ended) {
    while (!ended.stop_requested() && !os::wait_readable({signals.get()}, {1h, ended})) continue;
    stop.request_stop();
  });
  log("slipway {} agent", slipway_version());
  for (const std::string& name : os::list_directory(layout::kScratch)) os::remove_tree(layout::kScratch + "/" + name);
  // Opened at once, so that the engine's first call waits in the queue rather than being refused.
  const os::Fd socket =
      os::listen_tcp({IpAddress::any(os::exists("/proc/net/if_inet6") ? Family::ipv6 : Family::ipv4), kAgentPort});
  auto enrolled = await_enrolment(stop.get_token());
  if (!enrolled) return;
  os::Path successor;
  {
    Agent agent(std::move(*enrolled), controller_work);
    BackgroundTasks server;
    server.start("api", [&](BackgroundTask& task) { http::serve(socket, service_of(agent), task.stop()); });
    successor = agent.run(stop.get_token());
  }
  if (!successor.empty()) become_agent(successor);
}

}  // namespace slipway::agent
