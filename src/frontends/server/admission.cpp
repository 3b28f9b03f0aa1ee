// The part of frontends/server/changes.h that says what a tenant may have.
#include <algorithm>

#include "base/error.h"
#include "frontends/server/changes.h"

namespace slipway::server {
namespace {

Strings images_of(const Spec& spec) {
  Strings images = {spec.provider.cloud.machine.image};
  for (const NodeGroup& group : spec.node_groups) images.push_back(group.machine.image);
  return images;
}

// Machines are made with the operator's own credentials, which can boot any of the operator's private images.
void check_images(const Config& config, const Entry& entry, const Spec& spec) {
  const std::string field = "/provider/" + spec.provider.cloud.name() + "/machine/image";
  Strings offered = config.images;
  if (std::string usual = dig_text(config.cluster_for(entry.tenancy.project), field); !usual.empty())
    offered.push_back(std::move(usual));
  const Strings in_use = entry.cluster ? images_of(entry.spec) : Strings{};
  for (const std::string& image : images_of(spec)) {
    if (image.empty() || is_one_of(image, offered) || is_one_of(image, in_use)) continue;
    throw Error(ErrorKind::denied, "the image {} is not one that this server offers{}", image,
                offered.empty() ? "" : "; it offers " + join(offered, ", "))
        .next("its operator can add it to tenants.images");
  }
}

void check_cloud_account(const Config& config, const std::string& project, const Spec& spec) {
  const CloudSpec& cloud = spec.provider.cloud;
  if (!spec.in_cloud() || cloud.kind != Cloud::gce || cloud.addons.empty()) return;
  if (cloud.account != dig_text(config.cluster, "/provider/gce/project")) return;
  throw Error(ErrorKind::denied,
              "on GCE a cluster has rights to every disk in its GCE project, and {} has none of its own", project)
      .next(fmt::format("the server's operator can set projects.{}.provider.gce.project", project));
}

}  // namespace

void admit_secrets(const Call& call, const Spec& spec, const Secrets& given) {
  if (call.caller.is_operator()) return;
  for (const std::string& name : secrets_in_use(spec)) {
    if (given.contains(name)) continue;
    throw Error(ErrorKind::denied, "the cluster needs the secret {}, and this server has none for project {}", name,
                call.caller.project)
        .next(fmt::format("its operator can add one to projects.{}.secrets", call.caller.project));
  }
}

void admit(const Call& call, const Entry& entry, const Spec& spec) {
  const Config& config = call.service.config;
  if (call.caller.is_operator()) return;
  if (!entry.cluster && spec.provider.kind == ProviderKind::local && !config.local_provider) {
    throw Error(ErrorKind::denied,
                "this server would make the cluster on its own machine, which is no security boundary")
        .next("its operator can choose another provider, or set tenants.localProvider");
  }
  if (spec.in_cloud()) check_images(config, entry, spec);
  if (!entry.cluster) check_cloud_account(config, entry.tenancy.project, spec);
  const auto most_of = [](const Spec& of) {
    int nodes = 0;
    for (const NodeGroup& group : of.node_groups) nodes += group.most();
    return nodes;
  };
  if (most_of(spec) > std::max(config.max_nodes, most_of(entry.spec)))
    throw Error(ErrorKind::denied, "the cluster could have {} nodes, and this server allows {}", most_of(spec),
                config.max_nodes);
  for (const NodeGroup& group : spec.node_groups) {
    if (group.pool.empty() || is_one_of(group.pool, config.pools) ||
        std::ranges::count(entry.spec.node_groups, group.pool, &NodeGroup::pool) > 0)
      continue;
    throw Error(ErrorKind::denied, "pool {} is not one that this server offers{}", group.pool,
                config.pools.empty() ? "" : "; it offers " + join(config.pools, ", "));
  }
}

}  // namespace slipway::server
