#include "frontends/import/groups.h"

#include <algorithm>

#include "base/error.h"
#include "base/yaml.h"
#include "core/model/layout.h"
#include "core/spec/findings.h"
#include "core/spec/starter.h"

namespace slipway::importing {
namespace {

bool is_controller(const Json& group) { return dig_text(group, "/role") == "controller"; }

Strings groups_of(const Draft& draft) {
  Strings places;
  for (size_t i = 0; i < draft.get("/nodeGroups").size(); ++i) {
    if (std::string place = fmt::format("/nodeGroups/{}", i); !draft.dropped.contains(place))
      places.push_back(std::move(place));
  }
  return places;
}

// Whatever the order of their keys.
std::string likeness(Json group) {
  for (const char* own : {"name", "hosts", "count", "zones"}) group.erase(own);
  std::set<std::string> leaves;
  for (const Json flat = group.flatten(); const auto& [path, value] : flat.items())
    leaves.insert(path + "=" + compact(value));
  return join({leaves.begin(), leaves.end()}, "\n");
}

// Returns the groups that took others in.
std::set<std::string> join_alike(Draft& draft, bool controllers_only) {
  StringMap first_like;
  std::set<std::string> grown;
  for (const std::string& place : groups_of(draft)) {
    const Json group = draft.get(place);
    if (controllers_only && !is_controller(group)) continue;
    const auto [first, is_new] = first_like.emplace(likeness(group), place);
    if (is_new) continue;
    for (const std::string list : {"/hosts", "/zones"}) {
      for (const Json& item : dig(group, list)) draft.append(first->second + list, item);
    }
    if (group.contains("count"))
      draft.at(first->second)["count"] = dig_number(draft.get(first->second), "/count") + dig_number(group, "/count");
    draft.dropped.insert(place);
    grown.insert(first->second);
  }
  return grown;
}

void name_group(Draft& draft, const std::string& place) {
  std::set<std::string> taken;
  for (const std::string& other : groups_of(draft)) {
    if (other != place) taken.insert(dig_text(draft.get(other), "/name"));
  }
  const std::string stem = is_controller(draft.get(place)) ? "control" : "workers";
  std::string name = stem;
  for (int number = 2; taken.contains(name); ++number) name = fmt::format("{}{}", stem, number);
  draft.at(place)["name"] = name;
}

// An even number is no safer than one fewer, and there are no more hosts to add.
void demote_spare_controllers(Draft& draft, const std::vector<Machine>& machines) {
  std::vector<const Machine*> controllers;
  for (const Machine& machine : machines) {
    if (is_controller(draft.get(machine.group))) controllers.push_back(&machine);
  }
  for (; controllers.size() > 5 || (!controllers.empty() && controllers.size() % 2 == 0); controllers.pop_back()) {
    draft.at(controllers.back()->group)["role"] = "worker";
    draft.choose(fmt::format("{} is a worker, since etcd runs on 1, 3 or 5 controllers", controllers.back()->name), "",
                 {});
  }
}

void list_hosts(Draft& draft, std::vector<Machine>& machines) {
  std::set<std::string> names;
  int unknown = 0;
  for (Machine& machine : machines) {
    const std::string label = as_label(split(machine.name, '.').front());
    const std::string stem = !label.empty() ? label : is_controller(draft.get(machine.group)) ? "control" : "worker";
    std::string name = label.empty() ? stem + "-1" : stem;
    for (int number = 2; !names.insert(name).second; ++number) name = fmt::format("{}-{}", stem, number);
    if (name != machine.name)
      draft.choose(
          fmt::format("the node name {}{}", name, machine.name.empty() ? "" : " for " + spec::printable(machine.name)));
    machine.name = name;
    if (machine.address.empty()) {
      // The domain is reserved, so it leads to nobody's host.
      machine.address = fmt::format("host-{}.invalid", ++unknown);
      draft.ask(fmt::format("the address of {}, in place of {}; add any hosts like it", name, machine.address));
    }
    Json host = {{"name", name}, {"address", machine.address}};
    if (!machine.node_address.empty() && machine.node_address != machine.address)
      host["nodeAddress"] = machine.node_address;
    draft.at(machine.group)["hosts"] = Json::array({host});
  }
  demote_spare_controllers(draft, machines);
  draft.put("/provider/ssh", Json::object());
  draft.ask(
      "how to log in, unless your SSH config says. These are the source's own hosts: each must be wiped before it is "
      "used, so name others to keep the old cluster running",
      "/provider/ssh");
}

}  // namespace

std::string add_group(Draft& draft, bool controls, const Field& from) {
  const size_t index = draft.get("/nodeGroups").size();
  if (index >= 1000) from.refuse("there are more machines or groups than the limit of 1000");
  std::string place = draft.item("/nodeGroups", "name", fmt::format("#{}", index), from);
  draft.at(place)["role"] = controls ? "controller" : "worker";
  return place;
}

void add_label(Draft& draft, const std::string& group, const std::string& key, const std::string& value,
               const Field& from) {
  if (key == layout::kControlPlaneRole || key == "node-role.kubernetes.io/master")
    return from.leave("Slipway labels the controllers itself");
  if (draft.source.secrets.found_in(std::string_view(value))) return from.leave("it holds a secret");
  from.take();
  // By way of the value alone, since a label may be named like a secret.
  const std::string place = group + "/labels" + step(key);
  if (const Json& earlier = draft.get(place); !earlier.is_null())
    return earlier == value ? void() : from.leave("another value came first");
  draft.put(place, true, from);
  draft.at(place) = value;
}

void add_taint(Draft& draft, const std::string& group, const std::string& text, const Field& from) {
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos) from.refuse("a taint such as KEY=VALUE:NoSchedule is expected here");
  const std::string pair = text.substr(0, colon);
  const std::string key = split(pair, '=').front();
  if (key == layout::kControlPlaneRole || key == "node-role.kubernetes.io/master")
    return from.leave("Slipway taints the controllers itself, if there are workers");
  Json taint = {{"key", key}};
  if (pair.size() > key.size() + 1) taint["value"] = pair.substr(key.size() + 1);
  taint["effect"] = text.substr(colon + 1);
  draft.append(group + "/taints", taint, from);
}

void add_file(Draft& draft, const std::string& group, const std::string& path, const std::string& content,
              std::optional<int> mode, const Field& from) {
  const std::string name = split(path, '/').back();
  const bool is_key = std::ranges::any_of(words(".key token passw secret credential netrc pgpass"),
                                          [&](const std::string& part) { return contains(lower(name), part); });
  if (is_key || draft.source.secrets.found_in(std::string_view(content)))
    return draft.ask("it is left out, since it holds a secret; add it yourself", "", from);
  Json file = {{"path", path}};
  if (mode && *mode != 0644) file["mode"] = fmt::format("{:04o}", *mode);
  file["content"] = content;
  draft.append(group + "/files", file, from);
  draft.node_files[path] = content;
}

void add_host_alias(Draft& draft, const std::string& group, const Field& address, const Field& names) {
  Strings list;
  for (const Field& name : names.items()) list.push_back(name.text());
  draft.append(group + "/hostAliases", {{"address", address.text()}, {"names", list}}, address);
}

void place_machines(Draft& draft, std::vector<Machine> machines) {
  const bool has_addresses = std::ranges::any_of(machines, [](const Machine& one) { return !one.address.empty(); });
  if (std::ranges::none_of(machines, [&](const Machine& one) { return is_controller(draft.get(one.group)); })) {
    machines.insert(machines.begin(), {add_group(draft, true)});
    draft.choose("one controller, since the source describes none");
  }
  if (has_addresses) {
    list_hosts(draft, machines);
  } else {
    for (const Machine& machine : machines) {
      draft.at(machine.group)["count"] = 1;
      if (!machine.name.empty()) machine.from.leave("counted nodes are named after their group");
    }
    ask_for_machines(draft);
  }
  join_alike(draft, false);
  if (!has_addresses) settle_controllers(draft);
  for (const std::string& place : groups_of(draft)) name_group(draft, place);
}

void settle_controllers(Draft& draft) {
  for (const std::string& place : join_alike(draft, true)) {
    draft.origin_of(place).changed("controllers that are alike are one group");
    name_group(draft, place);
  }
  Strings controllers = groups_of(draft);
  std::erase_if(controllers, [&](const std::string& place) { return !is_controller(draft.get(place)); });
  if (controllers.empty()) {
    controllers = {add_group(draft, true)};
    draft.at(controllers.front())["count"] = 1;
    name_group(draft, controllers.front());
    draft.choose("the source describes no controllers; three survive the loss of one", controllers.front());
  }
  int64_t total = 0;
  for (const std::string& place : controllers) total += dig_number(draft.get(place), "/count");
  int64_t missing = std::min<int64_t>(total | 1, 5) - total;
  if (missing != 0)
    draft.choose(fmt::format("{} controllers in place of {}, since etcd runs on 1, 3 or 5", total + missing, total),
                 controllers.back());
  for (; missing != 0; controllers.pop_back()) {
    const int64_t count = dig_number(draft.get(controllers.back()), "/count");
    draft.at(controllers.back())["count"] = std::max<int64_t>(count + missing, 0);
    missing = std::min<int64_t>(count + missing, 0);
  }
}

void ask_for_machines(Draft& draft) {
  draft.put("/provider/local", Json::object());
  draft.ask(
      "the source names no machines, so these are local ones, for a trial. For real ones, take the provider and the "
      "groups' sizes from `slipway init --provider ssh`, or a cloud's",
      "/provider");
}

void settle_cloud(Draft& draft, const std::string& cloud) {
  const std::string provider = "/provider/" + cloud;
  const Json sample = dig(parse_yaml(spec::starter(cloud)).at(0), "/spec" + provider);
  const auto lend = [&](const std::string& field, const std::string& what) {
    if (!draft.get(provider + field).is_null() || dig(sample, field).is_null()) return;
    draft.at(provider + field) = dig(sample, field);
    draft.ask(what + "; this is only an example", provider + field);
  };
  lend("/project", "the project");
  lend("/region", "the region");
  if (cloud != "azure") lend("/zones", "the zones");
  if (dig_text(draft.get(provider), "/topology") != "private") lend("/externalNetwork", "the network of floating IPs");
  lend("/access/ssh", "the ranges that Slipway and you log in from");
  for (const std::string field : {"/machine/type", "/machine/image"}) {
    if (std::ranges::any_of(groups_of(draft),
                            [&](const std::string& group) { return draft.get(group + field).is_null(); }))
      lend(field, "the machines' " + split(field, '/').back());
  }
  if (cloud == "hetzner" && dig_text(draft.get(provider), "/topology") != "private" &&
      draft.get(provider + "/access/api") != dig(sample, "/access/api")) {
    draft.at(provider + "/access/api") = dig(sample, "/access/api");
    draft.choose("Hetzner's load balancers filter nothing; to keep the API closed, make the topology private",
                 provider + "/access/api");
  }
}

}  // namespace slipway::importing
