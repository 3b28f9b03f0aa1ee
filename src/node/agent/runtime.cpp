#include "node/agent/runtime.h"

#include <algorithm>

#include "adapters/backup/controller.h"
#include "adapters/pki/certificates.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "node/agent/backup_sharing.h"
#include "node/agent/certificates.h"
#include "node/agent/config_files.h"
#include "node/agent/discovery.h"
#include "node/agent/era.h"
#include "node/agent/etcd_founding.h"
#include "node/agent/etcd_upkeep.h"
#include "node/agent/file_repair.h"
#include "node/agent/images.h"
#include "node/agent/join_desk.h"
#include "node/agent/node_repair.h"
#include "node/agent/pod_repair.h"
#include "node/agent/proxy_repair.h"
#include "node/agent/repair.h"
#include "node/agent/service_rules.h"
#include "node/agent/virtual_ip.h"
#include "node/host/metadata_guard.h"

namespace slipway::agent {
namespace {

haproxy::Paths haproxy_paths() {
  return {layout::config_file("haproxy.cfg"), layout::kRun + "/haproxy.sock", layout::kRun + "/haproxy-events.sock",
          saved_backends()};
}

// It is the host's own package, so its version is not in the config.
Component with_version(Component component) {
  if (!os::find_program(component.name)) return component;
  const os::Output output = os::run({{component.name, "-v"}}, 30s);
  if (const auto version = Version::find(output.out + output.err)) component.version = version->str();
  return component;
}

Component haproxy_component(const NodeConfig& config, const haproxy::Balancer& balancer) {
  Component component = with_version({component::kHaproxy, "", balancer.argv()});
  for (const Frontend& frontend : config.proxy.frontends) {
    if (!frontend.check.certificate_file.empty()) {
      component.certificates.push_back(os::Path(frontend.check.certificate_file).stem());
    }
  }
  return component;
}

}  // namespace

Strings Runtime::drift() const {
  Strings drift = drift_from(config_);
  if (!drift.empty()) drift.insert(drift.end(), failures_.begin(), failures_.end());
  if (!balancer_.file_is_intact()) drift.push_back(haproxy_paths().config.native() + " was changed");
  return drift;
}

void Runtime::add_controller(const IpAddress& address) const {
  std::vector<Endpoint> backends = balancer_.backends("api");
  backends.push_back({address, config_.apiserver_port});
  balancer_.set_backends("api", backends);
}

Runtime::Runtime(NodeConfig config, os::Event& wake, const ControllerWork& controller_work)
    : config_(std::move(config)),
      failures_(install(config_)),
      gates_(config_, wake),
      balancer_(config_.proxy, haproxy_paths()),
      routes_(config_),
      policies_(config_, wake) {
  if (config_.controller) {
    issuer_.emplace(config_.cluster_id, *config_.controller, stored_authority,
                    [this](const std::string& name) { return joined_node(config_, name); });
  }
  tasks_.start("certificates", [&](BackgroundTask& task) {
    keep_certificates(task, config_, {issuer(), balancer_}, [&](bool changed) {
      if (changed) balancer_.reread();
      if (!has_certificates_.exchange(true) || changed) wake.raise();
    });
  });

  jobs_.push_back(job_for(haproxy_component(config_, balancer_)));
  jobs_.back().inputs = sha256_hex(jobs_.back().inputs + balancer_.restart_inputs());
  for (const Component& component : config_.components) jobs_.push_back(job_for(component));

  if (config_.find(component::kContainerd) != nullptr)
    tasks_.start("images", [&](BackgroundTask& task) { tend_images(task); });
  if (config_.virtual_ip) {
    jobs_.push_back(job_for(with_version(keepalived_component())));
    tasks_.start("virtual IP", [&](BackgroundTask& task) { track_apiserver(task, config_); });
  }
  tasks_.start("balancer", [&](BackgroundTask& task) { balancer_.run(task); });
  if (config_.network.builtin) tasks_.start("pod network", [&](BackgroundTask& task) { routes_.run(task); });
  if (config_.network.policies) start_policy_tasks();
  tasks_.start("metadata guard", [&](BackgroundTask& task) {
    while (!task.stop().stop_requested()) {
      // Reloading the host's firewall may have flushed it.
      if (!has_metadata_guard_ || !is_paused()) host::set_metadata_guard(config_.network.drops_metadata);
      if (!has_metadata_guard_.exchange(true)) wake.raise();
      task.succeeded();
      sleep_for(2s, task.stop());
    }
  });
  tasks_.start("Service rules", [&](BackgroundTask& task) { tend_service_rules(task, config_); });
  tasks_.start("discovery", [&](BackgroundTask& task) {
    gates_.await(Gate::api, task.stop());
    follow_tables(task, config_, balancer_, routes_);
  });
  for (const Frontend& frontend : config_.proxy.frontends) {
    if (!frontend.service) continue;
    tasks_.start(fmt::format("service {}/{}", frontend.service->namespace_name, frontend.service->name),
                 [&](BackgroundTask& task) { follow_service(task, config_, frontend, balancer_); });
  }
  tasks_.start("probe", [&](BackgroundTask& task) { probe_.run(task); });
  start_repairs(wake);
  if (config_.controller) start_controller_tasks(wake, controller_work);
}

void Runtime::start_policy_tasks() {
  tasks_.start("NetworkPolicy",
               [this](BackgroundTask& task) { policies_.enforce(task, [this] { routes_.look_again(); }); });
  tasks_.start("pods' addresses", [this](BackgroundTask& task) { policies_.report(task); });
  tasks_.start("NetworkPolicy rules", [this](BackgroundTask& task) {
    gates_.await(Gate::api, task.stop());
    policies_.follow(task);
  });
}

void Runtime::start_repairs(os::Event& wake) {
  const auto raise = [&wake] { wake.raise(); };
  tasks_.start("files", [this, raise](BackgroundTask& task) { keep_files(task, config_, balancer_, raise); });
  if (config_.find(component::kKubeProxy) != nullptr)
    tasks_.start("Services", [this, raise](BackgroundTask& task) { keep_service_rules(task, config_, raise); });
  if (config_.find(component::kKubelet) == nullptr) return;
  tasks_.start("Node", [this, raise](BackgroundTask& task) { keep_node_object(task, config_, routes_, raise); });
  if (config_.network.builtin)
    tasks_.start("pods", [this](BackgroundTask& task) { keep_pod_attachments(task, config_); });
}

void Runtime::tend_images(BackgroundTask& task) {
  // An apiserver that is starting can use every core, and once it serves it idles for a second.
  const Deadline patience(config_.find(component::kApiserver) != nullptr ? 10s : 0s, task.stop());
  keep_images(
      task, config_.images, [&] { poll_until(patience, [&] { return gates_.apiserver_serves(); }); },
      [&] { gates_.open(Gate::images); });
}

void Runtime::start_controller_tasks(os::Event& wake, const ControllerWork& controller_work) {
  tasks_.start("era", [&](BackgroundTask& task) { watch_era(task, config_, [&] { wake.raise(), cut_off_api(); }); });
  if (config_.find(component::kEtcd) != nullptr)
    tasks_.start("etcd upkeep", [&](BackgroundTask& task) { keep_etcd(task, config_, etcd_space_); });
  tasks_.start("copies of backups", [&](BackgroundTask& task) { keep_backups_shared(task, config_); });
  tasks_.start("steward", [&](BackgroundTask& task) {
    gates_.await(Gate::api, task.stop());
    if (!is_left_behind(config_)) controller_work(task, config_);
  });
}

Vitals Runtime::vitals() const {
  Vitals vitals{.now = unix_time(),
                .reachable = balancer_.healthy_counts(),
                .etcd = etcd_space_.get(),
                .has_etcd_data = has_etcd_data(),
                .last_backup = backup::last_kept(),
                .unshared_backups = backup_sharing_problem()};
  const auto expiry = [&](const std::string& file) -> int64_t {
    try {
      return vitals.now + pki::time_left(os::read_file(file)) / 1s;
    } catch (const Error&) {
      return 0;
    }
  };
  for (const CertificateProfile& profile : config_.certificates) {
    vitals.certificates[profile.name] = expiry(layout::certificate(profile.name));
    if (!vitals.authorities.contains(profile.authority))
      vitals.authorities[profile.authority] = expiry(layout::authority(profile.authority));
    if (!is_as_asked(config_, profile)) vitals.outdated.push_back(profile.name);
  }
  for (const Frontend& frontend : config_.proxy.frontends)
    vitals.backends[frontend.name] = std::ssize(balancer_.backends(frontend.name));
  return vitals;
}

supervisor::Job Runtime::job_for(const Component& component) const {
  Strings inputs = component.argv;
  // A secret counts as it was delivered, so that damage to its file restarts nothing.
  const StringMap secrets = secret_digests();
  for (const std::string& path : component.restart_on)
    inputs.push_back(secrets.contains(path) ? secrets.at(path) : sha256_hex(os::read_file(path)));
  StringMap environment = component.env;
  for (const auto& [name, value] : environment) inputs.push_back(name + "=" + value);
  const std::string more = component.env_file.empty() ? "" : os::read_file_if_present(component.env_file).value_or("");
  for (const std::string& line : words(more))
    environment[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  // The quorum and the API come first. These two also have time to spare when a cluster starts.
  const bool gives_way = is_one_of(component.name, {component::kKubeProxy, component::kScheduler});
  return {component.name,
          component.version,
          {component.argv, environment, "/"},
          sha256_hex(encode(inputs)),
          [this, component] { return obstacle(component); },
          gives_way ? 1 : 4,
          component.name == component::kEtcd && !config_.node.traits.confined};
}

std::string Runtime::obstacle(const Component& component) const {
  for (const Gate gate : component.gates) {
    // Its rights come from the Node authorizer, so it need not wait while a new apiserver makes the others' roles.
    if (gate == Gate::api && component.name == component::kKubelet && gates_.apiserver_serves()) continue;
    if (std::string awaited = gates_.obstacle(gate); !awaited.empty()) return awaited;
  }
  if (component.name == component::kKubelet && policies_.is_loading()) return "the NetworkPolicy rules";
  if (component.name == component::kKubelet && !has_metadata_guard_) return "the rules that guard the metadata service";
  // After a while any will do, since the controllers may be away.
  if (!component.certificates.empty() && !has_certificates_ && !patience_for_certificates_.passed())
    return "its certificates";
  const auto present = [](const std::string& name) { return os::exists(layout::certificate(name)); };
  if (!std::ranges::all_of(component.certificates, present)) return "its certificates";
  // It is about to start, and must not take up an edit that was made behind the agent's back.
  install(config_);
  repair_secrets();
  balancer_.write_file();
  if (component.name == component::kKubeProxy) set_aside_emptied_chains();
  return "";
}

std::vector<supervisor::Job> current_jobs(const NodeConfig& config, std::vector<supervisor::Job> jobs) {
  const bool left_behind = is_left_behind(config);
  for (supervisor::Job& job : jobs) {
    job.inputs += restart_request(job.name);
    // Each of these has a client certificate of its own name.
    if (is_one_of(job.name,
                  {component::kKubelet, component::kKubeProxy, component::kControllerManager, component::kScheduler}))
      job.inputs += restart_mark(job.name);
    if (!left_behind || is_one_of(job.name, component::kOfEveryNode)) continue;
    job.inputs = "left behind";
    job.obstacle = [] { return "the data of the etcd that was founded anew"; };
  }
  const auto etcd = std::ranges::find(jobs, "etcd", &supervisor::Job::name);
  if (etcd == jobs.end() || left_behind) return jobs;
  // Outside its inputs, so that the end of the founding restarts nothing. The verdict is taken with the flags: were it
  // asked later, etcd might be let through without them.
  if (const auto flags = etcd_start_flags()) {
    etcd->command.argv.insert(etcd->command.argv.end(), flags->begin(), flags->end());
  } else {
    etcd->obstacle = [] { return "its data, or the command to found or join a cluster"; };
  }
  return jobs;
}

}  // namespace slipway::agent
