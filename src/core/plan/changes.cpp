#include "core/plan/changes.h"

#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "base/redact.h"
#include "core/model/node_config.h"
#include "core/spec/dump.h"

namespace slipway::plan {
namespace {

constexpr size_t kLongestValue = 400;

// Whether the field's name, or the value's shape, is that of a credential.
bool looks_secret(const std::string& path, const std::string& text) {
  const std::string line = path + "=" + text;
  // These hold the names of secrets and of request headers.
  if (path.ends_with(".secret") || contains(path, "requestheader-")) return false;
  return contains(lower(path), "header") || (!contains(text, "://") && redact(line, {}) != line);
}

std::string shown(const std::string& path, const Json& value) {
  if (value.is_null()) return "(none)";
  std::string text = value.is_string() && !value.get<std::string>().empty() ? value.get<std::string>() : compact(value);
  const bool is_hidden = !value.is_boolean() && !value.is_number() && looks_secret(path, text);
  if (const size_t scheme = text.find("://"); scheme != std::string::npos) {
    text = text.substr(0, text.find('?', scheme));
    const size_t at = text.rfind('@');
    if (at != std::string::npos && at > scheme) text.replace(scheme + 3, at - scheme - 3, "***");
  }
  if (text.size() <= kLongestValue && !contains(text, "\n") && !is_hidden) return text;
  return fmt::format("({} bytes, {})", text.size(), sha256_hex(text).substr(0, 8));
}

void key_by(Json& parent, const std::string& list, const std::string& key) {
  if (!parent.contains(list)) return;
  Json keyed = Json::object();
  for (Json item : parent[list]) {
    const std::string name = "[" + dig_text(item, "/" + key) + "]";
    item.erase(key);
    item.erase("directory");
    keyed[name] = std::move(item);
  }
  parent[list] = std::move(keyed);
}

// With each list of named things, such as a pod's containers, keyed by name.
Json with_named_items(Json value) {
  if (!value.is_structured()) return value;
  for (Json& child : value) child = with_named_items(std::move(child));
  const auto is_named = [](const Json& item) { return !dig_text(item, "/name").empty(); };
  if (!value.is_array() || value.empty() || !std::ranges::all_of(value, is_named)) return value;
  Json holder = Json::object();
  holder["list"] = std::move(value);
  key_by(holder, "list", "name");
  return holder["list"];
}

void put_contents(Json& value, const Json& files) {
  if (value.is_structured()) {
    for (Json& child : value) put_contents(child, files);
  } else if (value.is_string() && files.contains(value.get<std::string>())) {
    value = files[value.get<std::string>()].get<std::string>() + "\n";
  }
}

// The spec, with lists of named things keyed by name, and with a file's content in place of its path.
Json comparable(const Spec& spec) {
  Json frozen = parse_json(spec::freeze(spec));
  Json whole = std::move(frozen["cluster"]["spec"]);
  for (Json& group : whole["nodeGroups"]) {
    key_by(group, "hosts", "name");
    key_by(group, "files", "path");
    // Either may hold a password, and shown() gives only the digest of a text with a line break.
    if (group.contains("files")) {
      for (Json& file : group["files"]) {
        if (file.contains("content")) file["content"] = dig_text(file, "/content") + "\n";
      }
    }
    if (!dig(group, "/staticPods").empty()) group["staticPods"] = compact(group["staticPods"]) + "\n";
  }
  key_by(whole, "nodeGroups", "name");
  for (Json& hook : whole["hooks"]) {
    if (hook["run"].size() > 1) hook["run"] = compact(hook["run"]) + "\n";
  }
  key_by(whole, "hooks", "name");
  key_by(whole, "registries", "host");
  // They may hold a password.
  for (Json& addon : whole["addons"]) {
    if (addon.contains("values")) addon["values"] = compact(addon["values"]) + "\n";
  }
  key_by(whole, "addons", "name");
  key_by(whole["assets"], "overrides", "name");
  for (Json* text : {&whole["dns"]["corefile"], &whole["dns"]["extraCorefile"], &whole["containerd"]["config"]}) {
    if (text->is_string() && !text->get<std::string>().empty()) *text = text->get<std::string>() + "\n";
  }
  put_contents(whole, frozen["files"]);
  return whole;
}

void compare(const Json& from, const Json& to, const std::string& path, std::vector<Change>& found) {
  if (from == to) return;
  if (!(from.is_object() || from.is_null()) || !(to.is_object() || to.is_null())) {
    return found.push_back({path, shown(path, from), shown(path, to)});
  }
  const auto below = [&](const std::string& key) {
    return path + (path.empty() || key.starts_with('[') ? "" : ".") + key;
  };
  const size_t first = found.size();
  for (const auto& [key, value] : from.items()) compare(value, to.contains(key) ? to[key] : Json(), below(key), found);
  for (const auto& [key, value] : to.items()) {
    if (!from.contains(key)) compare(Json(), value, below(key), found);
  }
  if (!path.ends_with(']') || !(from.is_null() || to.is_null())) return;
  for (size_t i = first; i < found.size(); ++i) found[i].of_whole_item = true;
}

bool starts_with_any(const std::string& field, std::string_view prefixes) {
  return std::ranges::any_of(words(prefixes), [&](const std::string& prefix) { return field.starts_with(prefix); });
}

// Every node and many objects hold these, and no order of restarts would keep the cluster working while they changed.
bool is_fixed(const Change& change) {
  if (const Strings parts = split(change.field, '.');
      parts.size() > 2 && parts[0] == "provider" && is_one_of(parts[1], cloud_names()))
    return is_one_of(parts[2], words("region topology network externalNetwork project subscription"));
  if (change.field.ends_with("].role")) return change.from != "(none)" && change.to != "(none)";
  return starts_with_any(change.field,
                         "provider.local network.plugin network.mtu network.podCIDRs network.serviceCIDRs "
                         "network.nodePrefix network.encapsulation "
                         "network.vxlanPort dns.domain api.port etcd.clientPort etcd.peerPort discovery.apiPort "
                         "discovery.etcdPort");
}

// A cluster that has never worked cannot drain a node, change its etcd members or be upgraded.
bool needs_working_cluster(const Change& change, const Spec& from, const Spec& to) {
  // Another member of the team has the bundle at another path.
  if (change.field == "assets.source" && from.assets.is_bundle() && to.assets.is_bundle()) return false;
  return change.field.ends_with("].count") || change.field.ends_with("].autoscale.min") ||
         starts_with_any(change.field,
                         "kubernetes.version etcd.version containerd.version assets security.encryption") ||
         (contains(change.field, "].nodeAddress") && change.from != "(none)");
}

void refuse_changed_hosts(const Spec& from, const Spec& to, const Cluster& cluster) {
  const auto layout_of = [](const Spec& spec) {
    StringMap groups;
    for (const auto& [name, group] : wanted_nodes(spec)) groups[name] = group->name;
    return groups;
  };
  if (to.on_hosts() && !cluster.created && !cluster.roster.empty() && layout_of(from) != layout_of(to)) {
    throw Error(ErrorKind::invalid, "the list of hosts cannot change until the cluster has been ready once")
        .next(fmt::format("finish it first, or start afresh with `slipway destroy {}`", cluster.name));
  }
}

// A name that the cloud did not know can be corrected. Whether what exists can follow is for its own plan to show.
bool is_open_to_mending(const Change& change, const Spec& to, const Cluster& cluster) {
  const std::string cloud = "provider." + to.provider.cloud.name();
  return to.in_cloud() && change.field.starts_with(cloud) && change.field != cloud + ".topology" &&
         (!cluster.site || lower(change.field).ends_with("subnets"));
}

void refuse_changed_places(const Spec& to, const Cluster& cluster) {
  const std::map<std::string, Host> hosts = hosts_of(to);
  for (const RosterEntry& node : cluster.roster) {
    if (!hosts.contains(node.name) || hosts.at(node.name).placement == node.placement) continue;
    throw Error(ErrorKind::invalid, "the providerID, region and zone of {} cannot change while it is a node", node.name)
        .next(fmt::format("run `slipway node remove {}` first", node.name));
  }
}

}  // namespace

std::vector<Change> changes(const Spec& from, const Spec& to) {
  std::vector<Change> found;
  compare(comparable(from), comparable(to), "", found);
  return found;
}

std::vector<Change> changes_between(const std::string& from, const std::string& to) {
  std::vector<Change> found;
  compare(with_named_items(parse_json(from)), with_named_items(parse_json(to)), "", found);
  return found;
}

bool bears_on(const Change& change, const std::string& component, const std::string& group) {
  using namespace component;
  static const StringMap fields = {
      {kEtcd, "etcd exposeMetrics"},
      {kApiserver,
       "kubernetes apiServer security.encryption security.podSecurity security.audit security.oidc security.auth "
       "trustedCAs"},
      {kControllerManager, "kubernetes controllerManager exposeMetrics"},
      {kScheduler, "kubernetes scheduler exposeMetrics"},
      {kHaproxy, "discovery"},
      {kContainerd,
       "containerd registries httpProxy trustedCAs assets.imageRepository assets.overrides[runc] "
       "assets.overrides[cni-plugins]"},
      {kKubelet, "kubernetes kubelet registries"},
      {kKubeProxy, "kubernetes kubeProxy network.serviceProxy exposeMetrics"}};
  if (component == kKubelet && change.field.starts_with("nodeGroups[" + group + "].kubelet")) return true;
  return starts_with_any(change.field, fields.at(component)) ||
         (component != kHaproxy && starts_with_any(change.field, "assets.source assets.overrides[" + component + "]"));
}

void refuse_lost_zones(const Spec& good, const Spec& latest, const Spec& to, const Cluster& cluster) {
  const CloudSpec& now = to.provider.cloud;
  const auto is_in_use = [&](const std::string& zone) {
    return !is_one_of(zone, good.provider.cloud.zones) &&
           std::ranges::any_of(cluster.roster, [&](const RosterEntry& node) { return node.placement.zone == zone; });
  };
  const CloudSpec& was = (std::ranges::any_of(latest.provider.cloud.zones, is_in_use) ? latest : good).provider.cloud;
  for (const auto& [field, before, after] :
       {std::tuple{"zones", was.zones, now.zones},
        std::tuple{"network.subnets", was.network.subnets, now.network.subnets},
        std::tuple{"network.publicSubnets", was.network.public_subnets, now.network.public_subnets}}) {
    if (!cluster.site || std::ranges::mismatch(before, after).in1 == before.end()) continue;
    throw Error(ErrorKind::invalid, "spec.provider.{}.{} can only grow, at its end, from {}", now.name(), field,
                join(before, ", "))
        .next("a group's own zones say which it uses");
  }
}

void refuse_other_ranges(const Spec& backed_up, const Spec& to) {
  Strings refused;
  for (const Change& change : changes(backed_up, to)) {
    if (starts_with_any(
            change.field,
            "network.podCIDRs network.serviceCIDRs network.nodePrefix dns.domain apiServer.extraArgs.etcd-prefix"))
      refused.push_back(
          fmt::format("spec.{} is {}, and the backup's objects need {}", change.field, change.to, change.from));
  }
  if (!refused.empty()) throw Error(ErrorKind::invalid, "{}", join(refused, "\n"));
}

void refuse_illegal_fields(const Spec& from, const Spec& to, const Cluster& cluster) {
  Strings refused;
  std::string next = "undo the edit, or make a new cluster and move the workloads to it";
  if (provider_name(from.provider) != provider_name(to.provider))
    throw Error(ErrorKind::invalid, "spec.provider cannot change in a cluster that exists").next(next);
  refuse_changed_hosts(from, to, cluster);
  refuse_changed_places(to, cluster);
  for (const Change& change : changes(from, to)) {
    const std::string edit = fmt::format("spec.{} cannot change from {} to {}", change.field, change.from, change.to);
    if (is_fixed(change) && !is_open_to_mending(change, to, cluster)) {
      refused.push_back(edit + " in a cluster that exists");
      if (change.field.ends_with("].role")) next = "add a group of another name with that role, and remove this one";
    } else if (!cluster.created && needs_working_cluster(change, from, to) &&
               !(to.on_hosts() && cluster.roster.empty())) {
      refused.push_back(edit + " until the cluster has been ready once");
      next = fmt::format("finish it first, or start afresh with `slipway destroy {}`", cluster.name);
    }
  }
  if (!refused.empty()) throw Error(ErrorKind::invalid, "{}", join(refused, "\n")).next(next);
}

}  // namespace slipway::plan
