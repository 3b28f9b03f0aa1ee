#include "adapters/store/pools.h"

#include <algorithm>

#include "base/json.h"
#include "core/codec/node_fields.h"

namespace slipway {
namespace store {

SLIPWAY_FIELDS(PoolHost, host, cluster, node, node_id, unwiped, returned, project)
SLIPWAY_FIELDS(Pool, hosts)
SLIPWAY_FIELDS(Pools, by_name)

namespace {

constexpr const char* kKey = "pools/all";

void refuse_twins(const Pools& pools) {
  StringMap owners;
  for (const auto& [name, pool] : pools.by_name) {
    for (const PoolHost& entry : pool.hosts) {
      const std::string way = fmt::format("{} port {}", entry.host.address, entry.host.port.value_or(22));
      const std::string own = fmt::format("{} of pool {}", entry.host.name, name);
      if (const auto [first, is_new] = owners.emplace(way, own); !is_new)
        throw Error(ErrorKind::invalid, "{} is the address of both {} and {}", way, first->second, own);
    }
  }
}

}  // namespace

// An earlier release did not record the project.
std::string PoolHost::keeper() const { return project.empty() && !returned.empty() ? kOperatorProject : project; }

std::string project_of(Documents& documents, const std::string& cluster) {
  const Documents::Text tenancy = documents.read("clusters/" + cluster);
  return tenancy ? dig_text(parse_json(*tenancy), "/content/project") : kOperatorProject;
}

PoolHost* Pools::lent(const std::string& cluster, const std::string& node) {
  for (auto& [name, pool] : by_name) {
    for (PoolHost& entry : pool.hosts) {
      if (entry.cluster == cluster && entry.node == node) return &entry;
    }
  }
  return nullptr;
}

void Pools::release(const std::string& cluster) {
  for (auto& [name, pool] : by_name) {
    for (PoolHost& entry : pool.hosts) {
      if (entry.cluster == cluster) entry.cluster = entry.node = "";
    }
  }
}

Pool& Pools::named(const std::string& name) {
  if (by_name.contains(name)) return by_name.at(name);
  throw Error(ErrorKind::invalid, "the store has no pool \"{}\"", name)
      .next("`slipway pool list` shows those that it has");
}

void Pools::set(const std::string& name, const std::vector<Host>& hosts) {
  std::map<std::string, PoolHost> before;
  for (PoolHost& entry : by_name[name].hosts) before[entry.host.name] = std::move(entry);
  by_name[name].hosts.clear();
  for (const Host& host : hosts) {
    auto known = before.extract(host.name);
    PoolHost& entry = by_name[name].hosts.emplace_back(known ? std::move(known.mapped()) : PoolHost{});
    if (!entry.cluster.empty() && entry.host.placement != host.placement)
      throw Error(ErrorKind::invalid, "the providerID, region and zone of {} cannot change while it is lent",
                  host.name);
    entry.host = host;
  }
  for (const auto& [host, entry] : before) {
    if (entry.cluster.empty()) continue;
    throw Error(ErrorKind::invalid, "{} cannot leave pool {}: it is node {} of cluster {}", host, name, entry.node,
                entry.cluster)
        .next(
            fmt::format("`slipway node replace {} -c {}` moves that node to another host", entry.node, entry.cluster));
  }
  refuse_twins(*this);
}

void Pools::note_reinstalled(const std::string& pool, const std::string& host) {
  std::vector<PoolHost>& hosts = named(pool).hosts;
  const auto found = std::ranges::find(hosts, host, [](const PoolHost& entry) { return entry.host.name; });
  if (found == hosts.end())
    throw Error(ErrorKind::invalid, "pool {} has no host \"{}\"", pool, host)
        .next("`slipway pool list` shows its hosts");
  if (!found->cluster.empty())
    throw Error(ErrorKind::invalid, "{} is node {} of cluster {}", host, found->node, found->cluster)
        .next(fmt::format("`slipway node replace {} -c {}` moves that node to another host", found->node,
                          found->cluster));
  *found = {.host = found->host};
}

Pools read_pools(Documents& documents) { return documents.get<Pools>(kKey).value_or(Pools{}); }

void change_pools(Documents& documents, const std::function<void(Pools&)>& change) {
  documents.change<Pools>(kKey, [&](std::optional<Pools>& pools) { change(pools ? *pools : pools.emplace()); });
}

}  // namespace store
}  // namespace slipway
