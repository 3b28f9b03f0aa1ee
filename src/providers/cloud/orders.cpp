// Making and deleting machines.
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "base/parallel.h"
#include "core/render/cloud.h"
#include "providers/cloud/provider.h"

namespace slipway::cloud {
namespace {

bool is_label_value(const std::string& text) {
  const auto is_inner = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  const auto is_end = [](unsigned char c) { return std::isalnum(c) != 0; };
  return !text.empty() && text.size() <= 63 && is_end(text.front()) && is_end(text.back()) &&
         std::ranges::all_of(text, is_inner);
}

// A kubelet refuses to start with a label that is not valid, and a cloud's names may be anything.
std::string as_label(const std::string& text) { return is_label_value(text) ? text : ""; }

void take_outputs(CloudRecord& record, const Json& outputs) {
  record.api_address = dig_text(outputs, "/api_address/value");
  for (const auto& [name, value] : dig(outputs, "/facts/value").items())
    record.facts[name] = value.is_string() ? value.get<std::string>() : "";
  // Older providers for OpenStack cannot tell it.
  if (record.facts.contains("authUrl") && record.facts["authUrl"].empty())
    record.facts["authUrl"] = os::environment("OS_AUTH_URL");
  for (const auto& [name, made] : dig(outputs, "/machines/value").items()) {
    if (!record.machines.contains(name)) continue;
    CloudMachine& machine = record.machines.at(name);
    machine.public_address = dig_text(made, "/public_address");
    if (machine.ready) continue;
    machine.address = dig_text(made, "/address");
    machine.image_id = dig_text(made, "/image_id");
    machine.placement = {dig_text(made, "/provider_id"), as_label(dig_text(made, "/region")),
                         as_label(dig_text(made, "/zone")), as_label(machine.order.shape.type)};
  }
}

}  // namespace

// With the bastion first, if a new one is needed.
Strings Provider::with_bastion(const Strings& names) {
  if (spec_.provider.cloud.topology != Topology::bastion) return names;
  const CloudRecord record = record_.get();
  const auto bastion = record.machines.find(kBastion);
  if (bastion != record.machines.end() && bastion->second.ready && !is_stale(kBastion, bastion->second)) return names;
  Strings all = {kBastion};
  all.insert(all.end(), names.begin(), names.end());
  return all;
}

// Whether a machine that is no node must be deleted before one of its name is made.
bool Provider::is_stale(const std::string& name, const CloudMachine& machine) {
  if (machine.released || !why_outdated(spec_, machine.order).empty()) return true;
  if (!machine.ready) return false;
  try {
    const auto installed = record_on(name);
    return installed && is_former_node(around_.record(), *installed, name);
  } catch (const Error&) {
    return is_one_of(name, lost());
  }
}

// Any other machine that never became ready goes too. It holds nothing, and may be what cannot be made.
void Provider::converge(const Strings& making) {
  edit([&](CloudRecord& record) {
    for (auto& [name, machine] : record.machines)
      machine.released |= !machine.ready && !is_one_of(name, making) && name != kBastion;
    for (const std::string& zone : spec_.provider.cloud.zones) {
      if (!is_one_of(zone, record.zones)) record.zones.push_back(zone);
    }
  });
  const CloudRecord planned = record_.get();
  const auto run_once = [&] {
    if (!plan(planned).empty() || !making.empty()) resources().apply();
  };
  try {
    run_once();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::failed || !resources().has_met_strays()) throw;
    run_once();
  }
  edit([&](CloudRecord& record) {
    for (const auto& [name, machine] : planned.machines) {
      if (machine.released) record.machines.erase(name);
    }
    take_outputs(record, resources().outputs());
    record.settled = sha256_hex(compact(variables(record, {})));
    record.emptied = false;
  });
}

// The keys come first: a machine whose user data has a key that the store lacks could never be trusted.
void Provider::order(const Strings& names) {
  CloudKeys keys = keys_.get().value();
  if (keys.login.public_key.empty()) keys.login = new_key();
  const CloudRecord before = record_.get();
  std::erase_if(keys.first_boot, [&](const auto& key) {
    return !before.machines.contains(key.first) || before.machines.at(key.first).ready;
  });
  for (const std::string& name : names) {
    if (!before.machines.contains(name)) keys.first_boot[name] = new_key();
  }
  tools_.store.save(keys);
  keys_.set(keys);
  edit([&](CloudRecord& record) {
    for (const std::string& name : names) {
      if (!record.machines.contains(name)) record.machines[name] = {order_for(spec_, record, name)};
    }
  });
}

// The preflight of any host, which here also proves the firewalls.
void Provider::inspect(Strings names) {
  std::erase_if(names, [&](const std::string& name) { return record_on(name).has_value(); });
  if (names.empty()) return;
  for (const std::string& name : names) tools_.progress.update(name, "inspecting");
  const Survey found = ssh::Provider::survey(spec_, names);
  for (const std::string& warning : found.warnings) tools_.progress.warn(warning);
  if (!found.problems.empty())
    throw Error(ErrorKind::failed, "{}", join(found.problems, "\n"))
        .next("with another machine.image, they are made anew");
}

void Provider::change_cloud(const Strings& names) {
  const std::scoped_lock lock(asking_);
  resources();
  const Cluster cluster = around_.record();
  for (const std::string& name : names) {
    if (cluster.find_node(name) != nullptr) throw Error(ErrorKind::conflict, "{} is still a node", name);
  }
  const Strings all = with_bastion(names);
  Strings stale;
  Strings sound;
  for (const auto& [name, machine] : record_.get().machines) {
    if (is_one_of(name, all)) (is_stale(name, machine) ? stale : sound).push_back(name);
  }
  // OpenTofu would keep a server of the same name as it is, so the old one goes in a run of its own.
  if (!stale.empty()) {
    edit([&](CloudRecord& record) {
      for (const std::string& name : stale) record.machines.at(name).released = true;
    });
    for (const std::string& name : stale) forget(name);
    converge(sound);
  }
  // Where there are nodes to reach, the bastion does not wait on machines that may fail.
  const bool bastion_leads = is_one_of(kBastion, all) && !cluster.roster.empty();
  order(bastion_leads ? Strings{kBastion} : all);
  converge(bastion_leads ? Strings{kBastion} : all);
  if (is_one_of(kBastion, all)) {
    with_context(kBastion, [&] { secure(kBastion); });
    tools_.progress.update(kBastion, "running");
    for (const auto& [name, machine] : record_.get().machines) {
      if (machine.ready && name != kBastion) relogin(name);
    }
  }
  if (bastion_leads && !names.empty()) {
    order(names);
    converge(names);
  }
  parallel_for(
      names.size(), [&](size_t i) { on_node(names[i], [&] { secure(names[i]), await_boot(names[i]); }); },
      ssh::kAtOnce);
  edit([&](CloudRecord& record) { record.settled = sha256_hex(compact(variables(record, {}))); });
  hand_out_keys();
  inspect(names);
}

// Those that are let go of side by side are deleted in one run.
void Provider::destroy(const std::string& name) {
  if (around_.record().etcd_members.contains(name)) throw Error(ErrorKind::conflict, "it is still a member of etcd");
  if (!record_.get().machines.contains(name)) return;
  edit([&](CloudRecord& record) { record.machines.at(name).released = true; });
  forget(name);
  const std::scoped_lock lock(asking_);
  if (record_.get().machines.contains(name)) converge({});
}

}  // namespace slipway::cloud
