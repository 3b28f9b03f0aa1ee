// Observing, installing and resetting hosts.
#include "providers/ssh/provider.h"

#include <sys/resource.h>

#include "base/encoding.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "core/render/outside.h"
#include "node/host/install.h"

namespace slipway::ssh {
namespace {

constexpr Duration kLongestReboot = 30min;

// A host counts as blank only if it has no sign of Slipway: its /var may just have failed to mount.
const std::string kReadRecord = fmt::format(
    "if [ -e {0} ]; then cat {0}; elif [ -e {1} ]; then echo 'error: it has {1}, but no {0}' >&2; exit 1; fi",
    layout::kHostRecord, host::kUnitFile);

bool is_silence(const Error& error) {
  return error.kind() == ErrorKind::unavailable || error.kind() == ErrorKind::outcome_unknown;
}

}  // namespace

Provider::Provider(Spec spec, Surroundings surroundings)
    : spec_(std::move(spec)), around_(std::move(surroundings)), sockets_("/tmp"), hosts_(hosts_of(spec_)) {
  for (const auto& [name, host] : around_.record().hosts) hosts_.emplace(name, host);
  // Each host takes several.
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
}

void Provider::remember(const Host& host) {
  const std::scoped_lock lock(mutex_);
  hosts_.emplace(host.name, host);
}

void Provider::assign(const Host& host) {
  if (const Connection* old = find(host.name); old != nullptr && old->host() != host) forget(host.name);
  remember(host);
}

void Provider::assign_hosts(const Spec& spec) {
  spec_.node_groups = spec.node_groups;
  spec_.provider.cloud = spec.provider.cloud;
  spec_.headcount = spec.headcount;
  for (const auto& [name, host] : spec.headcount.hosts) assign(host);
}

void Provider::wipe(const std::string& name, const std::string& cluster_id, bool is_from_pool) {
  around_.check_lock();
  Strings argv = {"reset", cluster_id};
  if (is_from_pool) argv.emplace_back("--backups");
  converse(*connection(name).start_own(argv), "", 15min);
}

std::optional<host::Record> Provider::record_on(const std::string& name) {
  const std::string text = converse(*connection(name).start({"sh", "-c", kReadRecord}), "", 1min);
  if (text.empty()) return std::nullopt;
  return decode_stored<host::Record>(text, layout::kHostRecord);
}

bool Provider::is_former_node(const Cluster& cluster, const host::Record& record, const std::string& name) {
  return record.installed && !cluster.tombstones.empty() && is_one_of(node_id(public_key(name)), cluster.tombstones);
}

bool Provider::listens(const RosterEntry& node) {
  try {
    return static_cast<bool>(through_a_host({node.addresses.front(), kAgentPort}, 20s));
  } catch (const Error&) {
    return false;
  }
}

std::optional<Machine> Provider::observe_host(const Cluster& cluster, const std::string& name) {
  const RosterEntry* entry = cluster.find_node(name);
  std::optional<host::Record> record;
  try {
    record = record_on(name);
    const bool is_ours = record && record->cluster_id == cluster.id && record->machine.name == name;
    if (is_ours && (entry != nullptr || !is_former_node(cluster, *record, name))) {
      record->machine.running = record->installed;
      return record->machine;
    }
  } catch (const Error&) {
    // Unreachable never means absent. Its agent's silence, or else its preflight, says what is wrong.
    return entry == nullptr ? std::nullopt : std::optional(Machine{name, entry->addresses, true});
  }
  if (entry == nullptr) return std::nullopt;
  const Host& now = connection(name).host();
  const auto before = cluster.hosts.find(name);
  const bool has_moved =
      before == cluster.hosts.end() || before->second.address != now.address || before->second.port != now.port;
  // An alias, a DNS name or a jump host can lead elsewhere with no change to the spec.
  if ((has_moved && !expects_new_hosts_) || listens(*entry)) {
    throw Error(ErrorKind::invalid, "the host at {} is not node {}", now.address, name)
        .next(fmt::format("mend its address; or run `slipway node remove {}` first, to move the name to that host",
                          name));
  }
  return record ? std::optional(Machine{name, entry->addresses, true}) : std::nullopt;
}

Observed Provider::observe() {
  const Cluster cluster = around_.record();
  Observed observed{true, cluster.api_backends};
  Strings names;
  for (const std::scoped_lock lock(mutex_); const auto& [name, host] : hosts_) names.push_back(name);
  std::vector<std::optional<Machine>> machines(names.size());
  parallel_for(
      names.size(), [&](size_t i) { machines[i] = observe_host(cluster, names[i]); }, kAtOnce);
  for (size_t i = 0; i < names.size(); ++i) {
    if (machines[i]) observed.nodes[names[i]].machine = machines[i];
  }
  for (const RosterEntry& entry : cluster.roster) {
    if (find(entry.name) == nullptr) observed.nodes[entry.name].machine = Machine{entry.name, entry.addresses, true};
  }
  return observed;
}

bool Provider::carries_programs() const {
  const std::optional<AssetSet> assets = around_.record().assets;
  return spec_.assets.is_bundle() || (assets && !assets->host_files.empty());
}

void Provider::install(const Machine& machine) {
  const Cluster cluster = around_.record();
  const host::Installation installation{
      {cluster.id, cluster.name, machine},
      host::programs_for(spec_, group_of(spec_, machine.name)->role, carries_programs()),
      around_.proxy(),
      render::no_proxy(spec_, machine.traits),
      download_timeout_};
  converse(*connection(machine.name).start_own({"install"}), encode(installation), download_timeout_ + 30min);
}

void Provider::create(const Spec&, const std::string& name) { install(report_on(name).machine); }

void Provider::start(const std::string& name) {
  if (find(name) == nullptr) return;
  if (const Machine machine = describe(name); !machine.running) install(machine);
}

void Provider::equip(const Spec&, const std::string& name) {
  if (carries_programs()) return;
  if (find(name) != nullptr) return install(describe(name));
  with_context("api.virtualIP needs keepalived on it", [&] { run(name, {"keepalived", "--version"}, 1min); });
}

Machine Provider::describe(const std::string& name) {
  if (find(name) == nullptr) return {name, node(name).addresses, true, node(name).traits};
  auto record = record_on(name);
  if (!record) throw Error(ErrorKind::failed, "Slipway is not installed on it");
  record->machine.running = record->installed;
  record->machine.placement = connection(name).host().placement;
  return record->machine;
}

std::string Provider::public_key(const std::string& name) {
  if (find(name) == nullptr) return node(name).public_key;
  const auto record = record_on(name);
  if (!record || record->cluster_id != around_.record().id || record->machine.name != name)
    throw Error(ErrorKind::conflict, "its host is not this cluster's");
  return run(name, {layout::kAgentProgram, "machine", "key"}, 1min);
}

void Provider::enrol(const Enrolment& enrolment) {
  converse(*connection(enrolment.node).start({layout::kAgentProgram, "machine", "enrol"}), encode(enrolment), 1min);
}

void Provider::unstage(const std::string& sha256) {
  if (!is_sha256_hex(sha256)) return;
  const std::vector<RosterEntry> nodes = around_.record().roster;
  parallel_for(nodes.size(), [&](size_t i) {
    try {
      run(nodes[i].name, {"rm", "-f", layout::asset(sha256, "image.tar")}, 1min);
    } catch (const Error&) {
      // It only takes room.
    }
  });
}

void Provider::reboot(const std::string& name) {
  const auto boot_id = [&] { return run(name, {"cat", "/proc/sys/kernel/random/boot_id"}, 20s); };
  const std::string before = boot_id();
  around_.check_lock();
  const auto tolerating_silence = [](const std::function<bool()>& action) {
    try {
      return action();
    } catch (const Error& error) {
      if (!is_silence(error)) throw;
      return false;
    }
  };
  tolerating_silence([&] { return run(name, {"systemctl", "reboot"}, 1min).empty(); });
  const bool is_back = poll_until(
      kLongestReboot, [&] { return sleep_for(250ms) && tolerating_silence([&] { return boot_id() != before; }); });
  if (!is_back)
    throw Error(ErrorKind::failed, "it has not come back {} after its reboot", format_duration(kLongestReboot));
}

void Provider::destroy(const std::string& name) {
  const std::string id = around_.record().id;
  if (find(name) != nullptr) {
    const auto record = record_on(name);
    if (!record || record->cluster_id != id || record->machine.name != name) return;
    const NodeGroup* group = group_of(spec_, name);
    return wipe(name, id, group != nullptr && !group->pool.empty());
  }
  around_.check_lock();
  // Its agent is the only way in, and the first thing to go. So the reset runs by itself, and its end is not seen.
  run(name,
      {"systemd-run", "--quiet", "--collect", "--on-active=1", "--timer-property=AccuracySec=100ms",
       layout::kAgentProgram, "machine", "reset", id},
      1min);
  const auto has_gone = [&] {
    try {
      return around_.agents().status(node(name)), false;
    } catch (const Error& error) {
      return error.cause() == Cause::connection_refused;
    }
  };
  if (!poll_until(2min, has_gone)) throw Error(ErrorKind::failed, "its reset did not begin");
}

Strings Provider::destroy_all(const Strings& skip, const std::function<void(const std::string&)>& gone) {
  const Cluster cluster = around_.record();
  Strings hosts;
  for (const std::scoped_lock lock(mutex_); const auto& [name, host] : hosts_) hosts.push_back(name);
  Strings joined;
  for (const RosterEntry& entry : cluster.roster) {
    if (find(entry.name) == nullptr) joined.push_back(entry.name);
  }
  for (const std::string& name : skip) {
    std::erase(hosts, name);
    std::erase(joined, name);
  }

  Strings warnings;
  // Joined nodes go first, while there are controllers to reach them through.
  for (const Strings& names : {joined, hosts}) {
    Strings failures(names.size());
    parallel_for(
        names.size(),
        [&](size_t i) {
          try {
            destroy(names[i]);
            if (find(names[i]) == nullptr) gone(names[i]);
          } catch (const Error& error) {
            if (error.kind() == ErrorKind::locked) throw;
            if (find(names[i]) == nullptr && is_one_of(names[i], cluster.deleting)) return;
            failures[i] = fmt::format("{} was not reset: {}", names[i], error.what());
          }
        },
        kAtOnce);
    for (size_t i = 0; i < names.size(); ++i) {
      if (!failures[i].empty() && cluster.find_node(names[i]) == nullptr)
        warnings.push_back(std::exchange(failures[i], ""));
    }
    std::erase(failures, "");
    if (failures.empty()) continue;
    throw Error(ErrorKind::failed, "{}", join(failures, "\n"))
        .next(
            "the same command resumes; `--skip NODE` gives one up, and `slipway node reset --this-host` on it then "
            "resets it");
  }
  return warnings;
}

}  // namespace slipway::ssh
