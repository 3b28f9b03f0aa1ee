// What is in a cluster: its nodes, their labels and logs, its certificates and backups, and the ways into it.
#include <algorithm>
#include <set>

#include "app/access/kubeconfig.h"
#include "app/backups/backups.h"
#include "app/status/reports.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/yaml.h"
#include "core/model/layout.h"
#include "core/spec/names.h"
#include "frontends/server/native/views.h"

namespace slipway::server {
namespace {

constexpr size_t kLongestLog = size_t{1} << 20;

// One that Slipway built, and that has been ready.
EntryPtr working_cluster(const Call& call) {
  EntryPtr entry = call.cluster();
  require_created(*entry);
  if (entry->cluster->existing) throw Error(ErrorKind::invalid, "cluster {} was built elsewhere", entry->tenancy.name);
  return entry;
}

RosterEntry named_node(const Call& call, app::Workspace& workspace) {
  try {
    return workspace.node(call.parts.at("node"));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid) throw;
    throw http::Refusal(404, for_tenants(error));
  }
}

http::Response status(Call& call) {
  const EntryPtr entry = call.cluster();
  if (!entry->cluster || (!entry->cluster->site && !entry->cluster->existing)) require_created(*entry);
  Visit visit(call, *entry);
  // The verdict is kept, so that the fleet never disagrees with what this caller is told.
  const app::StatusOptions options{.shares_store = true};
  const Duration patience = entry->health->get().state == "unhealthy" ? 0s : options.patience;
  Json report = app::status_json(entry->cluster->created ? entry->health->judge(visit.workspace, patience)
                                                         : app::cluster_status(visit.workspace, options));
  report["name"] = entry->tenancy.name;
  return reply(report);
}

Json node_json(const RosterEntry& node, const KubeNode& object) {
  return {{"name", node.name},
          {"group", node.group},
          {"role", role_name(node.role)},
          {"addresses", as_strings(node.addresses)},
          {"zone", or_null(node.placement.zone)},
          {"ready", object.ready},
          {"labels", object.labels}};
}

http::Response nodes(Call& call) {
  Visit visit(call, *working_cluster(call));
  visit.workspace.joined();
  const Cluster cluster = visit.workspace.cluster();
  std::map<std::string, KubeNode> objects = visit.workspace.api(cluster)->nodes();
  Json list = Json::array();
  for (const RosterEntry& node : cluster.roster) list.push_back(node_json(node, objects[node.name]));
  return reply({{"nodes", list}});
}

http::Response relabel(Call& call) {
  const Json labels = dig(call.body("labels"), "/labels");
  if (!labels.is_object())
    throw Error(ErrorKind::invalid, "labels is required: an object of texts, with null for one to remove");
  Visit visit(call, *working_cluster(call));
  const RosterEntry node = named_node(call, visit.workspace);
  Cluster cluster = visit.workspace.cluster();
  for (const auto& [key, value] : labels.items()) {
    spec::check_label_key(key);
    if (!value.is_null() && !value.is_string())
      throw Error(ErrorKind::invalid, "the value of {} is text, or null to remove it", key);
    if (value.is_string()) spec::check_label_value(value.get<std::string>());
    if (cluster.marks[node.name].labels.contains(key) || key == layout::kVersionLabel)
      throw Error(ErrorKind::conflict, "{} is a label of group {}, which would put it back", key, node.group)
          .next("change it in the spec");
  }
  const auto api = visit.workspace.admin_api(cluster);
  api->client().merge("/api/v1/nodes/" + node.name, {{"metadata", {{"labels", labels}}}});
  return reply(node_json(node, api->nodes()[node.name]));
}

http::Response logs(Call& call) {
  const int lines = call.asked_number("lines", 200, 1, 10'000);
  const std::string& component = call.parts.at("component");
  const Strings known = words(
      "agent haproxy containerd kubelet kube-proxy etcd kube-apiserver kube-controller-manager kube-scheduler audit "
      "keepalived");
  if (!is_one_of(component, known)) throw http::Refusal(404, "there are logs of " + join(known, ", "));
  Visit visit(call, *working_cluster(call));
  visit.workspace.use_keys();
  const std::string node = named_node(call, visit.workspace).name;
  Provider& machines = visit.workspace.machines();
  std::string text;
  const auto keep_end = [&](std::string_view piece) {
    if (text.append(piece).size() > 2 * kLongestLog) text.erase(0, text.size() - kLongestLog);
  };
  if (component == "agent" && visit.workspace.on_hosts()) {
    keep_end(machines.run(
        node, {"journalctl", "--unit=slipway-agent", "--output=cat", "--no-pager", fmt::format("--lines={}", lines)},
        30s));
  } else if (!machines.read(node, layout::log_file(component), keep_end)) {
    throw http::Refusal(404, fmt::format("{} has no log of {}", node, component));
  }
  Strings all = split(trim(text), '\n');
  all.erase(all.begin(), all.end() - std::min<ptrdiff_t>(lines, std::ssize(all)));
  return {.body = join(all, "\n") + "\n", .content_type = "text/plain; charset=utf-8"};
}

http::Response certificates(Call& call) {
  Visit visit(call, *working_cluster(call));
  const std::vector<RosterEntry> roster = visit.workspace.cluster().roster;
  std::vector<std::optional<Vitals>> vitals(roster.size());
  parallel_for(roster.size(), [&](size_t i) {
    try {
      vitals[i] = visit.workspace.shared_agents().vitals(roster[i]);
    } catch (const Error&) {
      // It is listed as silent.
    }
  });
  std::set<std::tuple<int64_t, std::string, std::string>> found;
  Strings silent;
  for (size_t i = 0; i < roster.size(); ++i) {
    if (!vitals[i]) silent.push_back(roster[i].name);
    const Vitals own = vitals[i].value_or(Vitals{});
    for (const auto& [name, time] : own.certificates) found.emplace(time, roster[i].name, name);
    for (const auto& [name, time] : own.authorities) found.emplace(time, "", name);
  }
  Json list = Json::array();
  for (const auto& [time, node, name] : found)
    list.push_back(
        {{"name", name}, {"node", or_null(node)}, {"expires", short_timestamp(WallClock::from_time_t(time))}});
  return reply({{"certificates", list}, {"silent", silent}});
}

http::Response kubeconfig(Call& call) {
  const Json body = call.body("user groups ttl");
  if (body.contains("user") || body.contains("groups")) {
    throw Error(ErrorKind::invalid, "a kubeconfig from the server is in its caller's name, and takes no user or groups")
        .next("the operator can make one with `slipway kubeconfig --user NAME --group GROUP`");
  }
  const Duration lifetime = duration_in(body, "ttl", 24h * 30, 24h * 365);
  Visit visit(call, *working_cluster(call));
  const auto issue = [&](const app::Grant& grant) { return to_yaml(app::issue_kubeconfig(visit.workspace, grant)); };
  return reply({{"kubeconfig", credentials_for(call, lifetime, issue)}}, 201);
}

http::Response join_script(Call& call) {
  const Json body = call.body("name group ttl format");
  const std::string format = text_in(body, "format", "script");
  if (!is_one_of(format, {"script", "cloud-init", "ignition"}))
    throw Error(ErrorKind::invalid, "format is script, cloud-init or ignition");
  Order order{.kind = kind::kJoin};
  order.options = {"--name=" + spec::canonical_name("node name", text_in(body, "name")), "--format=" + format,
                   "--ttl=" + format_duration(duration_in(body, "ttl", 1h, 24h * 30))};
  if (!text_in(body, "group").empty())
    order.options.push_back("--group=" + spec::canonical_name("group name", text_in(body, "group")));
  const Json made = parse_json(call.service.runner.ask(*working_cluster(call), order, call.service.stop));
  return reply(
      {{"name", made["name"]}, {"role", made["role"]}, {"expires", made["expires"]}, {"content", made["content"]}},
      201);
}

http::Response backups(Call& call) {
  Visit visit(call, *working_cluster(call));
  Json list = Json::array();
  for (const app::FoundBackup& found : app::list_backups(visit.workspace))
    list.push_back(app::backup_json(found.entry));
  return reply({{"backups", list}});
}

http::Response make_backup(Call& call) {
  call.body("");
  return accepted(
      call.service.runner.submit(*working_cluster(call), {.kind = kind::kBackup, .who = call.caller.str()}));
}

}  // namespace

Routes inside_routes() {
  return {{"GET", "/api/v1/clusters/{cluster}/status", Need::reader, status},
          {"GET", "/api/v1/clusters/{cluster}/nodes", Need::reader, nodes},
          {"PATCH", "/api/v1/clusters/{cluster}/nodes/{node}", Need::member, relabel},
          {"GET", "/api/v1/clusters/{cluster}/nodes/{node}/logs/{component}", Need::member, logs},
          {"GET", "/api/v1/clusters/{cluster}/certificates", Need::reader, certificates},
          {"POST", "/api/v1/clusters/{cluster}/kubeconfigs", Need::member, kubeconfig},
          {"POST", "/api/v1/clusters/{cluster}/join-scripts", Need::admin, join_script},
          {"GET", "/api/v1/clusters/{cluster}/backups", Need::reader, backups},
          {"POST", "/api/v1/clusters/{cluster}/backups", Need::member, make_backup}};
}

}  // namespace slipway::server
