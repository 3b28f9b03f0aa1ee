// The steps that come before any node.
#include "base/encoding.h"
#include "core/render/corefile.h"
#include "engine/revisions.h"
#include "engine/steps/steps.h"

namespace slipway::engine {

void fetch_assets(Operation& operation, const Step& step) {
  operation.say(step.target, "verifying programs and images");
  const AssetSet assets = operation.world.assets.resolve(operation.spec);
  operation.record([&](Cluster& cluster) { cluster.assets = assets; });
}

// The record is written last. Until it is, nothing has used the keys, and the store holds no such cluster.
void create_keys(Operation& operation, const Step& step) {
  const ports::World& world = operation.world;
  const auto existing = operation.spec.is_existing() ? std::optional(world.connector.existing()) : std::nullopt;
  operation.say(step.target, "making keys");
  ClusterKeys keys = world.pki.create_keys(step.target);
  choose_cipher(keys, operation.spec.security.encryption);
  world.store.save(keys);
  world.store.save(world.pki.observer(keys));
  add_revision(operation, [&](Cluster& cluster) {
    // Taken from the authority, so that the id names these keys and no others.
    cluster.id = sha256_hex(keys.authorities.at(authority::kKubernetes).certificate).substr(0, 12);
    cluster.existing = existing;
    cluster.enforces_policies = true;
    note_keys(cluster, keys);
  });
}

void change_cloud(Operation& operation, const Step& step) {
  operation.say(step.target, "changing the cloud");
  operation.machines().change_cloud(step.machines);
  // A load balancer that had to be made again has another address.
  const std::optional<Site> was = operation.cluster().site;
  if (!was) return;
  const Site now = operation.machines().create_network(operation.spec);
  if (now.api_host == was->api_host && now.facts == was->facts) return;
  operation.record([&](Cluster& cluster) {
    cluster.site = Site{was->api, was->resolvers, was->mtu, now.api_host, now.facts};
  });
}

void create_network(Operation& operation, const Step& step) {
  const Spec& spec = operation.spec;
  if (!spec.on_hosts()) operation.say(step.target, "making the network");
  const Site site = operation.machines().create_network(spec);
  operation.record([&](Cluster& cluster) { cluster.site = site; });
  const bool chosen = spec.dns.upstreams || !spec.dns.corefile.empty();
  if ((spec.on_hosts() || spec.provider.local.egress) && !chosen && render::dns_upstreams(spec, site).empty()) {
    operation.world.progress.warn(
        "the machines have no name server that pods can reach, so only the cluster's own names will resolve; "
        "dns.upstreams sets one");
  }
}

void start_network(Operation& operation, const Step& step) {
  operation.say(step.target, "starting the network");
  const std::optional<Site> site = operation.cluster().site;
  const std::optional<Endpoint> api = operation.machines().reserve_api_port(operation.spec);
  if (site && site->api && api && api != site->api) {
    operation.record([&](Cluster& cluster) { cluster.site->api = api; });
    const bool is_back = api->port == operation.spec.provider.local.api_port;
    operation.world.progress.warn(
        fmt::format("the API moves from port {} to port {}, since {}; a kubeconfig that you saved needs the new port",
                    site->api->port, api->port,
                    is_back ? "provider.local.apiPort is free again" : "another program has taken the old one"));
    operation.world.cleanup.renew_contexts();
  }
  operation.machines().start_network();
}

}  // namespace slipway::engine
