#include "app/access/tokens.h"

#include "adapters/roster/tokens.h"
#include "app/access/kubeconfig.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"
#include "core/codec/codec.h"
#include "core/data/embedded.h"
#include "core/plan/planner.h"
#include "core/render/manifests.h"
#include "core/render/node.h"
#include "core/render/outside.h"
#include "core/render/template.h"
#include "core/spec/dump.h"

namespace slipway::app {
namespace {

const NodeGroup& choose_group(const Spec& spec, const TokenRequest& request) {
  const Role role = request.role.value_or(Role::worker);
  if (!request.group.empty()) {
    const NodeGroup& group = group_named(spec, request.group);
    if (request.role && group.role != role)
      throw Error(ErrorKind::invalid, "the nodes of group {} are not {}s", group.name, role_name(role));
    return group;
  }
  Strings names;
  for (const NodeGroup& group : spec.node_groups) {
    if (group.role == role) names.push_back(group.name);
  }
  if (names.size() == 1) return group_named(spec, names.front());
  if (names.empty())
    throw Error(ErrorKind::invalid, "the cluster has no group of workers")
        .next("add one to the spec, with no hosts, and apply it");
  throw Error(ErrorKind::invalid, "the cluster has several groups of {}s: {}", role_name(role), join(names, ", "))
      .next("choose one with --group");
}

// A worker is told what its own config needs, and no more.
Spec spec_for(const Spec& whole, NodeGroup group) {
  Spec spec = whole;
  group.hosts.emplace();
  group.pool.clear();
  group.autoscale = {};
  for (GroupFile& file : group.files) {
    if (!file.url.empty()) file.url = "file:///staged";
  }
  spec.node_groups = {group};
  spec.provider.ssh = {.node_cidrs = whole.provider.ssh.node_cidrs};
  spec.assets = {};
  spec.hooks.clear();
  spec.addons.clear();
  spec.backup = {};
  spec.security = {.certificate_lifetime = whole.security.certificate_lifetime};
  spec.etcd.extra_args.clear();
  spec.controller_manager = {{}, whole.controller_manager.port};
  spec.scheduler = {{}, whole.scheduler.port};
  std::erase_if(spec.api_server.extra_args, [](const auto& flag) { return flag.first != "tls-min-version"; });
  return spec;
}

roster::Kit kit_for(Workspace& workspace, const Spec& spec, const Cluster& whole, const NodeGroup& group) {
  Cluster cluster{.id = whole.id,
                  .name = whole.name,
                  .authorities = whole.authorities,
                  .keys = whole.keys,
                  .era = whole.era,
                  .assets = whole.assets,
                  .site = whole.site,
                  .roster = whole.serving_controllers(),
                  .tombstones = whole.tombstones,
                  .secret_stamps = whole.secret_stamps,
                  .etcd_members = whole.etcd_members,
                  .loaded_images = whole.loaded_images};
  std::erase_if(cluster.assets->downloads, [&](const auto& entry) {
    return std::ranges::count(group.files, entry.first, &GroupFile::download_key) == 0;
  });
  // Controllers have a worker's programs already, but not its group's files.
  if (!cluster.assets->downloads.empty()) {
    std::vector<ports::StagedFile> files = workspace.assets.files(spec, *whole.assets, std::nullopt);
    std::erase_if(files, [](const ports::StagedFile& file) { return file.name != "file"; });
    for (const RosterEntry& node : cluster.roster)
      with_context(node.name, [&] { workspace.machines().stage(node.name, files); });
  }
  return {spec::freeze(spec_for(spec, group)), encode(cluster), static_cast<int>(whole.roster.size()),
          render::outside_secrets(spec, [&](const std::string& name) { return workspace.store.secret(name); }),
          workspace.proxy()};
}

std::string random_word(size_t length) {
  std::string word;
  // 252 is the last multiple of 36 in a byte.
  for (const char byte : random_bytes(8 * length)) {
    if (static_cast<unsigned char>(byte) < 252)
      word += "abcdefghijklmnopqrstuvwxyz0123456789"[static_cast<unsigned char>(byte) % 36];
  }
  return word.substr(0, length);
}

void require_settled(const Cluster& cluster) {
  if (cluster.rescue) throw Error(ErrorKind::invalid, "{}", plan::unfinished(*cluster.rescue));
  if (const auto& rotation = cluster.keys.rotation) {
    throw Error(ErrorKind::invalid, "the rotation of {} is not finished", describe_subjects(rotation->subjects))
        .next(fmt::format("`{}` goes on with it", plan::command_for(*rotation)));
  }
  if (cluster.created && cluster.history.back().outcome == Outcome::applied) return;
  throw Error(ErrorKind::invalid, "revision {} of cluster {} is not applied in full", cluster.revision, cluster.name)
      .next("finish it, or roll it back, so that the node joins with a config that works");
}

}  // namespace

roster::Token create_token(Workspace& workspace, const TokenRequest& request) {
  if (workspace.in_cloud())
    throw Error(ErrorKind::invalid, "a cloud's firewalls let in only the cluster's own machines")
        .next("raise a group's count instead");
  if (!workspace.on_hosts())
    throw Error(ErrorKind::invalid, "no host can reach a local cluster's machines")
        .next("raise a group's count instead");
  workspace.joined();
  Cluster cluster = workspace.cluster();
  require_settled(cluster);
  const Spec spec = workspace.spec();
  const NodeGroup& group = choose_group(spec, request);
  if (const NodeGroup* counted = group_of(spec, request.name); counted != nullptr && !counted->hosts)
    throw Error(ErrorKind::invalid, "group {} names its own nodes like {}", counted->name, request.name)
        .next("choose another name");
  if (cluster.find_node(request.name) != nullptr || hosts_of(spec).contains(request.name))
    throw Error(ErrorKind::invalid, "the cluster or its spec has a node {} already", request.name)
        .next("choose another name");
  if (!cluster.has_tokens) {
    cluster.has_tokens = true;
    workspace.store.save(cluster);
    for (const std::string& failure : workspace.copy_store()) workspace.progress.warn(failure);
  }

  roster::Token token{random_word(10), Secret(random_word(32)), request.name, group.role,
                      cluster.authorities.at(authority::kAgents)};
  for (const RosterEntry& node : cluster.serving_controllers()) token.controllers.push_back(node.addresses.front());
  const std::string kit = encode(kit_for(workspace, spec, cluster, group));
  const roster::Grant grant{cluster.id,
                            token.id,
                            sha256_hex(token.secret.reveal()),
                            sha256_hex(kit),
                            token.name,
                            group.name,
                            group.role,
                            WallClock::to_time_t(WallClock::now() + request.lifetime)};
  const auto api = workspace.api(cluster);
  api->apply(render::group_manifest(group.name, render::marks(spec, group).labels));
  roster::publish_token(api->client(), grant, kit, workspace.keys().authorities.at(authority::kOperators).key);
  return token;
}

std::string as_script(const roster::Token& token) {
  Strings servers;
  for (const IpAddress& address : token.controllers) servers.push_back("'" + Endpoint{address, kAgentPort}.str() + "'");
  return expand(embedded("manifests/join/join.sh"),
                {{"authority", std::string(trim(token.authority))},
                 {"request", encode(roster::Request{token.id, token.secret, token.role, {token.name}})},
                 {"token", token.str()},
                 {"servers", join(servers, " ")}});
}

std::string as_cloud_config(const roster::Token& token) {
  return "#cloud-config\n" +
         to_yaml(render::fill("join/cloud-config.yaml", {{"script", to_base64(as_script(token))}}).at(0));
}

Json as_ignition(const roster::Token& token) {
  return render::fill("join/ignition.yaml", {{"script", to_base64(as_script(token))}}).at(0);
}

KubeletToken create_kubelet_token(Workspace& workspace, Duration lifetime, bool approve_automatically) {
  const Cluster cluster = workspace.cluster();
  const std::string id = random_word(6);
  const std::string secret = random_word(16);
  const Json values = {
      {"id", id},
      {"secret", secret},
      {"expiry", short_timestamp(WallClock::now() + lifetime)},
      {"groups", approve_automatically ? "system:bootstrappers:slipway,system:bootstrappers:slipway:approved"
                                       : "system:bootstrappers:slipway"}};
  const auto api = workspace.api(cluster);
  for (const Json& object : render::fill("join/kubelet.yaml", values)) api->client().apply(object, "slipway");
  Json kubeconfig = issue_kubeconfig(workspace, {.lifetime = 1s});
  kubeconfig["users"][0]["user"] = {{"token", id + "." + secret}};
  return {Secret(id + "." + secret), to_yaml(kubeconfig)};
}

}  // namespace slipway::app
