// What is known of the machines, and what OpenTofu would do about them.
#include "providers/cloud/provider.h"

#include "adapters/pki/age.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/render/cloud.h"

namespace slipway::cloud {
namespace {

// For the plan of a cluster that has no keys yet. Azure's provider checks that it is one.
const std::string kStandInKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

}  // namespace

Provider::Provider(Spec spec, ssh::Surroundings surroundings, Tools tools)
    : ssh::Provider(std::move(spec), std::move(surroundings)), tools_(std::move(tools)) {
  spec_.provider.ssh.config_file = sockets_.path() / "config";
  expect_new_hosts();
  load();
}

void Provider::load() {
  loaded_under_lock_ = tools_.store.fence().epoch != 0;
  record_.set(tools_.store.cloud_record().value_or(CloudRecord{}));
  try {
    const std::optional<CloudKeys> stored = tools_.store.cloud_keys();
    keys_.set(stored || !record_.get().machines.empty() ? stored : CloudKeys{});
  } catch (const Error&) {
    if (loaded_under_lock_) throw;
  }
  write_logins();
  for (const auto& [name, machine] : record_.get().machines) {
    if (machine.ready && !machine.released) relogin(name);
  }
}

void Provider::edit(const std::function<void(CloudRecord&)>& change) {
  const std::scoped_lock lock(editing_);
  CloudRecord record = record_.get();
  change(record);
  tools_.store.save(record);
  record_.set(std::move(record));
  write_logins();
}

Resources& Provider::resources() {
  if (!loaded_under_lock_ && tools_.store.fence().epoch != 0) {
    resources_.reset();
    load();
  }
  if (!keys_.get()) throw Error(ErrorKind::denied, "the store does not give the cloud's state and keys");
  const std::string id = around_.record().id;
  if (!resources_ || resources_of_ != id) {
    resources_.reset();
    resources_ = std::make_unique<Resources>(spec_, id, tools_.store, tools_.progress, tools_.program(), tools_.home());
    resources_of_ = id;
  }
  return *resources_;
}

Json Provider::variables(const CloudRecord& record, const Strings& lost) const {
  CloudKeys keys = keys_.get().value();
  if (keys.login.public_key.empty()) keys.login.public_key = kStandInKey;
  return render::cloud_variables(spec_, around_.record().id, record, keys, lost);
}

// Throws for one that must not be applied. The nodes to be `remade` will have been let go of by then.
Changes Provider::plan(const CloudRecord& record, const Strings& remade) {
  const Cluster cluster = around_.record();
  // Each of the two records is enough to keep a machine.
  Holdings holdings{.in_use = !cluster.roster.empty()};
  for (const auto& [name, machine] : record.machines) {
    if (machine.ready && !machine.released) holdings.kept.push_back(name);
  }
  for (const RosterEntry& node : cluster.roster) {
    if (!is_one_of(node.name, cluster.deleting) || cluster.etcd_members.contains(node.name))
      holdings.kept.push_back(node.name);
  }
  std::erase_if(holdings.kept, [&](const std::string& name) { return is_one_of(name, remade); });

  holdings.dropped_zones = record.zones;
  std::erase_if(holdings.dropped_zones,
                [&](const std::string& zone) { return is_one_of(zone, spec_.provider.cloud.zones); });

  // A server that has gone must not come back blank under its node's name, so it is left out.
  Changes changes = resources().plan(variables(record, {}));
  holdings.lost = servers_made_by(changes);
  std::erase_if(holdings.lost, [&](const std::string& name) { return !is_one_of(name, holdings.kept); });
  if (!holdings.lost.empty()) changes = resources().plan(variables(record, holdings.lost));
  if (remade.empty()) lost_ = holdings.lost;
  if (const Strings found = refusals(changes, holdings); !found.empty()) {
    throw Error(ErrorKind::invalid, "{}", join(found, "\n"))
        .next("undo the edit, or what was done in the cloud; `slipway node replace` makes a machine anew");
  }
  return changes;
}

const Strings& Provider::lost() {
  if (lost_) return *lost_;
  Resources& all = resources();
  CloudRecord record = record_.get();
  std::erase_if(record.machines, [](const auto& machine) { return !machine.second.ready; });
  return lost_.emplace(servers_made_by(all.plan(variables(record, {}))));
}

Observed Provider::observe() {
  Observed observed = ssh::Provider::observe();
  observed.nodes.erase(kBastion);
  const Cluster cluster = around_.record();
  Strings silent;
  for (const auto& [name, machine] : record_.get().machines) {
    if (name == kBastion) continue;
    if (cluster.find_node(name) == nullptr) observed.nodes.try_emplace(name, ObservedNode{Machine{name}});
    if (!observed.nodes.contains(name) || find(name) == nullptr) continue;
    observed.nodes[name].machine->outdated = why_outdated(spec_, machine.order);
    if (cluster.find_node(name) != nullptr && !find(name)->is_open()) silent.push_back(name);
  }
  if (silent.empty() || !tools_.asks_about_silence || !keys_.get()) return observed;
  const std::scoped_lock lock(asking_);
  try {
    for (const std::string& name : silent) {
      if (is_one_of(name, lost())) observed.nodes.erase(name);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::locked) throw;
    tools_.progress.warn(fmt::format("whether {} still has a machine is not known: {}", silent.front(), error.what()));
    lost_.emplace();
  }
  return observed;
}

Survey Provider::survey(const Spec&, const Strings& names) {
  const std::scoped_lock lock(asking_);
  const CloudSpec& cloud = spec_.provider.cloud;
  Survey survey;
  if (cloud.is_unverified()) {
    survey.warnings.push_back(fmt::format(
        "the module for {} is unverified: it was written from its provider's documentation, and has never been run",
        cloud.name()));
  }
  if (around_.record().id.empty() && !tools_.store_is_shared && pki::ssh_recipients(cloud.authorized_keys).empty()) {
    survey.problems.push_back(fmt::format(
        "if this machine's store were lost, nobody could log in to the cluster or destroy it; put an Ed25519 or RSA "
        "public key in spec.provider.{}.authorizedKeys, or keep the store in a bucket",
        cloud.name()));
  }
  if (cloud.kind == Cloud::gce && !around_.record().created) {
    survey.warnings.emplace_back(
        "on GCE an instance has its node's name, so no other cluster in these zones of the project may have groups of "
        "the same names");
  }
  if (!keys_.get()) {
    survey.warnings.emplace_back("the cloud is not compared: that needs the store's secrets");
    return survey;
  }
  tools_.progress.update(spec_.name, "asking " + cloud.name());
  Changes changes;
  CloudRecord record;
  Strings making;
  try {
    resources();
    record = record_.get();
    const auto plan_for = [&](const Strings& ordered) {
      std::erase_if(record.machines, [](const auto& machine) { return !machine.second.ready; });
      for (const std::string& name : ordered) record.machines[name] = {order_for(spec_, record, name)};
      return plan(record, ordered);
    };
    if (names.empty() && !around_.record().id.empty()) changes = plan_for({});
    making = with_bastion(names);
    if (!making.empty()) changes = plan_for(making);
  } catch (const Error& error) {
    // A cloud that is down must not stand in the way of a change that does not concern it.
    if (error.kind() != ErrorKind::failed || !names.empty() ||
        record.settled != sha256_hex(compact(variables(record, {}))))
      throw;
    survey.silence = error.what();
    return survey;
  }
  for (const Change& change : changes) {
    const std::string owner = owner_of(change.address);
    // What a lost server has left goes with its node.
    if (!is_one_of(owner, names) && owner != kBastion && lost_ && is_one_of(owner, *lost_)) continue;
    survey.changes[is_one_of(owner, names) ? owner : ""].push_back(line_for(change));
  }
  if (const auto bastion = record_.get().machines; bastion.contains(kBastion) && is_one_of(kBastion, making)) {
    const std::string why = why_outdated(spec_, bastion.at(kBastion).order);
    survey.changes[""].push_back(why.empty() ? "+ the bastion" : "-/+ the bastion: " + why);
  }
  if (const size_t count = lacking_keys().size(); count > 0)
    survey.changes[""].push_back("~ the authorized keys of " + count_of(count, "machine"));
  for (const std::string& name : names) {
    const MachineOrder& order = record.machines.at(name).order;
    survey.notes[name] =
        order.shape.type + " with " + order.shape.image + (order.zone.empty() ? "" : " in " + order.zone);
  }
  return survey;
}

Site Provider::create_network(const Spec& spec) {
  Site site = ssh::Provider::create_network(spec);
  site.api_host = record_.get().api_address;
  site.facts = record_.get().facts;
  site.facts["prefix"] = cloud_prefix(spec.name, around_.record().id);
  return site;
}

void Provider::create(const Spec& spec, const std::string& name) {
  record_on(name) ? start(name) : ssh::Provider::create(spec, name);
}

void Provider::note_emptied() {
  edit([](CloudRecord& record) { record.emptied = true; });
}

Strings Provider::destroy_all(const Strings&, const std::function<void(const std::string&)>&) {
  const std::scoped_lock lock(asking_);
  for (const auto& [name, machine] : record_.get().machines) forget(name);
  if (!record_.get().machines.empty() || tools_.store.tofu_state()) {
    Resources& all = resources();
    all.destroy(variables({}, {}), blindly_);
  }
  resources_.reset();
  return {};
}

}  // namespace slipway::cloud
