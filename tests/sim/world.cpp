#include "world.h"

#include "core/model/layout.h"

namespace slipway::sim {

using namespace component;

void World::require(bool holds, const std::string& otherwise) {
  if (holds) return;
  note("VIOLATION: " + otherwise);
  violations.push_back(otherwise);
}

void World::write() {
  crashed |= writes++ == chaos.crash_at_write;
  if (crashed) throw Crash{};
}

void World::maybe_pause() {
  if (pauses++ == chaos.pause_at) std::exchange(chaos.second_writer, {})();
}

void World::travel() {
  if (!crashed) clock.sleep(Duration(1 + clock.below(40)));
  crashed |= calls++ == chaos.crash_at_call;
  if (crashed) throw Crash{};
  settle();
  if (clock.chance(chaos.lost_percent)) throw Error(ErrorKind::unavailable, "the request was lost");
}

void World::act(const std::string& what, const std::function<void()>& effect) {
  travel();
  require(agreement.is_given || aim == nullptr, "before any approval: " + what);
  const bool is_interrupted = agreement.destroys || (record && record->rescue);
  const bool redundant = voters() > 1 && !is_interrupted;
  const bool had_quorum = has_quorum();
  const bool had_api = has_api();
  effect();
  note(what);
  require(!redundant || !had_quorum || has_quorum(), "quorum was lost by: " + what);
  require(!redundant || !had_api || has_api(), "the API was lost by: " + what);
  if (!is_interrupted) check_skew();
  check_generations();
  if (clock.chance(chaos.lost_percent)) throw Error(ErrorKind::outcome_unknown, "the reply was lost");
}

void World::start_etcd(const std::string& name, Host& host) {
  if (!host.etcd_data.empty() || !host.etcd_command) return;
  if (!host.etcd_command->member.empty()) {
    host.etcd_data = host.etcd_command->member;
    host.data_era = era;
    return;
  }
  if (members.empty()) {
    for (const auto& [peer, url] : host.etcd_command->peer_urls) {
      members.push_back({.id = "founder " + peer, .peer = Endpoint::parse(split(url, '/').back())});
    }
  }
  const auto own = std::ranges::find(members, "founder " + name, &EtcdMember::id);
  require(own != members.end() && own->name.empty(), name + " founded a second cluster");
  host.etcd_data = "founder " + name;
}

void World::check_keys() {
  std::map<std::string, const Process*> holders;
  for (const auto& [name, host] : hosts) {
    if (!host.config || host.config->era != era) continue;
    for (const auto& [component, process] : host.processes) {
      if (!process.authorities.empty() && !process.crashes) holders[component + " on " + name] = &process;
      if (!process.ciphers.empty() && !process.crashes) ciphers_in_etcd.insert(process.ciphers.front());
    }
  }
  for (const auto& [name, process] : holders) {
    if (process->ciphers.empty()) continue;
    for (const std::string& cipher : ciphers_in_etcd)
      require(is_one_of(cipher, process->ciphers), name + " cannot read Secrets under " + cipher);
    for (const auto& [other, peer] : holders)
      require(is_one_of(peer->authorities.front(), process->authorities), name + " does not believe " + other);
  }
}

void World::reconcile(const std::string& name) {
  Host& host = hosts.at(name);
  std::map<std::string, Process> old = std::exchange(host.processes, {});
  if (!host.config) return;
  host.processes[kHaproxy] = {};
  for (const Component& wanted : host.config->components) {
    if (is_left_behind(host) && (wanted.name == kEtcd || is_one_of(wanted.name, kApiAndItsClients))) continue;
    Process process{wanted.argv, *Version::parse(wanted.version), clock.now() + Duration(200 + clock.below(800))};
    for (const NodeFile& file : host.config->files) {
      if (is_one_of(file.path, wanted.restart_on)) process.inputs.push_back(file.content);
    }
    process.crashes = is_one_of(fmt::format("--{}=true", kFatalFlag), wanted.argv);
    if (wanted.name == kApiserver) process.ciphers = host.ciphers;
    const auto trusted =
        std::ranges::find(host.config->files, layout::authority(authority::kKubernetes), &NodeFile::path);
    if (wanted.name == kApiserver || wanted.name == kKubelet) process.authorities = certificates_in(trusted->content);
    const bool same = old.contains(wanted.name) && old[wanted.name].inputs == process.inputs;
    host.processes[wanted.name] = same ? old[wanted.name] : process;
    require(host.staged.contains(wanted.argv.front()),
            fmt::format("{} was never staged on {}", wanted.argv.front(), name));
    if (wanted.name == kEtcd) {
      require(host.config->era != era || process.version.minor >= etcd_minor,
              "etcd on " + name + " is older than its data");
      start_etcd(name, host);
    }
    if (wanted.name == kKubelet && old.contains(kKubelet) && old[kKubelet].version.minor < process.version.minor) {
      require(record->rescue || record->roster.size() == 1 || !objects.contains(name) || objects[name].pods == 0,
              name + " crossed a minor undrained");
    }
  }
  check_keys();
}

void World::boot(const std::string& name) {
  Host& host = hosts.at(name);
  host.on = true;
  ++host.boots;
  host.processes.clear();
  reconcile(name);
}

bool World::serves(const Host& host, const std::string& component) const {
  const auto process = host.processes.find(component);
  return host.on && !host.cut_off && process != host.processes.end() && !process->second.crashes &&
         clock.now() >= process->second.up_at;
}

const Host* World::host_of(const EtcdMember& member) const {
  for (const auto& [name, host] : hosts) {
    if (host.etcd_data == member.id) return &host;
  }
  return nullptr;
}

bool World::is_alive(const EtcdMember& member) const {
  return host_of(member) != nullptr && serves(*host_of(member), kEtcd);
}

bool World::has_quorum() const {
  const size_t alive =
      std::ranges::count_if(members, [&](const EtcdMember& member) { return !member.learner && is_alive(member); });
  return alive > voters() / 2;
}

bool World::has_api() const {
  return has_quorum() && std::ranges::any_of(hosts, [&](const auto& entry) {
           const Host& host = entry.second;
           return serves(host, kApiserver) && host.config->era == era &&
                  std::ranges::count(api_backends, host.address, &Endpoint::address) > 0;
         });
}

void World::settle() {
  spread_eras();
  check_generations();
  int lowest = 99;
  for (EtcdMember& member : members) {
    const bool alive = is_alive(member);
    member.leader &= alive;
    if (alive) member.name = host_of(member)->config->node.name;
    lowest = std::min(lowest, alive ? host_of(member)->processes.at(kEtcd).version.minor : 0);
  }
  if (!has_quorum()) return;
  etcd_minor = std::max(etcd_minor, lowest);
  while (std::ranges::count(members, true, &EtcdMember::leader) == 0) {
    EtcdMember& candidate = members[clock.below(members.size())];
    candidate.leader = !candidate.learner && is_alive(candidate);
  }

  if (!has_api()) return;
  serve_clients();
  for (const auto& [name, host] : hosts) {
    if (!serves(host, kKubelet)) {
      if (objects.contains(name)) objects[name].state.ready = false;
      continue;
    }
    NodeObject& object = objects[name];
    object.state.ready = true;
    object.state.boot_id = host.key + std::to_string(host.boots);
    object.state.kubelet = host.processes.at(kKubelet).version;
    object.state.labels[layout::kVersionLabel] = object.state.kubelet->str();
    if (!object.cordoned) object.pods = 2;
  }
}

// Of configs and not of processes, since a host that is off will run its config when it returns.
void World::check_skew() {
  std::map<std::string, std::set<int>> minors;
  for (const auto& [name, host] : hosts) {
    if (!host.config || host.config->era != era) continue;
    for (const Component& entry : host.config->components)
      minors[entry.name].insert(Version::parse(entry.version)->minor);
  }
  const std::set<int> api = minors[kApiserver];
  if (api.empty()) return;
  require(*api.rbegin() - *api.begin() <= 1, "the apiservers are two minors apart");
  for (const auto& [name, lag] :
       std::map<std::string, int>{{kControllerManager, 1}, {kScheduler, 1}, {kKubelet, 3}, {kKubeProxy, 3}}) {
    for (const int minor : minors[name])
      require(minor <= *api.begin() && minor + lag >= *api.rbegin(), name + " breaks the skew policy");
  }
}

}  // namespace slipway::sim
