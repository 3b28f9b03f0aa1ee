// The part of world.h that models etcd's data: what clients write, snapshots, and the eras that restores begin.
#include "world.h"

namespace slipway::sim {

using namespace component;

namespace {

// Longer than a real agent takes.
constexpr Duration kHearsWithin = 15s;

bool holds(const Writes& held, const Writes& wanted, int64_t after_era = -1) {
  return std::ranges::all_of(wanted, [&](const auto& own) {
    return own.first <= after_era || (held.contains(own.first) && held.at(own.first) >= own.second);
  });
}

bool can_be_reached(const Host& host) { return host.on && !host.cut_off; }

}  // namespace

bool World::is_left_behind(const Host& host) const {
  const bool is_joining = host.etcd_data.empty();
  return host.config->controller &&
         (host.latest_era > host.config->era || (!is_joining && host.data_era != host.config->era));
}

// Controllers ask each other for the latest era, and one that has missed a restore stops its control plane.
void World::spread_eras() {
  int64_t latest = 0;
  for (const auto& [name, host] : hosts) {
    if (can_be_reached(host)) latest = std::max(latest, host.latest_era);
  }
  for (auto& [name, host] : hosts) {
    if (!can_be_reached(host) || host.latest_era == latest || !host.config || !host.config->controller) continue;
    if (!host.hears_at) host.hears_at = clock.now() + kHearsWithin;
    if (clock.now() < *host.hears_at) continue;
    host.hears_at.reset();
    host.latest_era = latest;
    reconcile(name);
  }
}

// A client writes whenever it can.
void World::serve_clients() {
  require(holds(data, acknowledged), "an acknowledged write is missing");
  acknowledged[era] = ++data[era];
  for (auto& [name, host] : hosts) {
    const bool is_member = std::ranges::count(members, host.etcd_data, &EtcdMember::id) > 0;
    if (is_member && serves(host, kEtcd)) host.writes = data;
  }
}

// Controllers that could not be told of a restore are excused, since nothing could have stopped them.
void World::check_generations() {
  if (former.empty() || !has_api()) return;
  for (const auto& [earlier, its_members] : former) {
    size_t alive = 0;
    bool has_apiserver = false;
    for (const EtcdMember& member : its_members) {
      const Host* host = host_of(member);
      if (host == nullptr || host->missed_restore || !serves(*host, kEtcd)) continue;
      ++alive;
      has_apiserver |= serves(*host, kApiserver);
    }
    require(!has_apiserver || 2 * alive <= its_members.size(), "two generations of data serve together");
  }
}

Snapshot World::take_snapshot(const Writes& held) const {
  return {held, etcd_minor, objects, cordoned_by_operator, manifests, ciphers_in_etcd};
}

std::string World::make_backup(const std::string& kind, int revision) {
  std::string name = fmt::format("backup {}", ++serial);
  snapshots[name] = take_snapshot(data);
  backups.push_back({.name = name,
                     .manifest = {.time = name, .kind = kind, .revision = revision, .snapshot_sha256 = name},
                     .state = {*record, *keys},
                     .spec = revisions.at(revision),
                     .assets = std::ranges::find(record->history, revision, &Revision::number)->assets,
                     .keys = [own = *keys] { return own; }});
  return name;
}

void World::adopt(const std::string& name) {
  Host& host = hosts.at(name);
  const EtcdRestore order = std::exchange(host.prepared, std::nullopt).value();
  const Snapshot& snapshot = snapshots.at(order.sha256);
  const auto id_of = [&](const std::string& node) { return fmt::format("{} of era {}", node, order.era); };
  host.etcd_data = id_of(name);
  host.data_era = order.era;
  host.writes = snapshot.writes;
  if (order.era == era) return;

  require(order.era > era, "an earlier era came back");
  require(holds(snapshot.writes, acknowledged, agreement.discards_writes ? agreement.keeps_eras_after : -1),
          "an acknowledged write was lost without an approval that said so");
  former[std::exchange(era, order.era)] = std::exchange(members, {});
  for (const auto& [node, url] : order.peer_urls)
    members.push_back({.id = id_of(node), .name = node, .peer = Endpoint::parse(split(url, '/').back())});
  for (auto& [other, its] : hosts) its.missed_restore |= !can_be_reached(its);
  acknowledged = data = snapshot.writes;
  etcd_minor = snapshot.etcd_minor;
  objects = snapshot.objects;
  cordoned_by_operator = snapshot.cordoned_by_operator;
  manifests = snapshot.manifests;
  ciphers_in_etcd = snapshot.ciphers_in_etcd;
}

}  // namespace slipway::sim
