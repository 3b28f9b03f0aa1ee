#include "frontends/server/fleet.h"

#include <algorithm>

#include "adapters/store/cluster_store.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/log.h"
#include "base/parallel.h"
#include "core/spec/dump.h"
#include "core/spec/names.h"

namespace slipway::server {
namespace {

constexpr size_t kHashLength = 12;

Cluster slimmed(Cluster cluster) {
  cluster.manifests = cluster.manifests_tried = cluster.tombstones = {};
  cluster.authorities.clear();
  cluster.marks.clear();
  cluster.assets.reset();
  for (Revision& revision : cluster.history) revision.assets = {};
  for (RosterEntry& node : cluster.roster) node.public_key.clear();
  return cluster;
}

Spec spec_on_order(const Order& order, Spec before) {
  Spec spec = order.specs.empty() ? before : spec_to_show(order);
  const std::optional<Headcount> asked = order.task ? order.task->after : order.headcount;
  for (const auto& [group, numbers] : asked.value_or(Headcount{}).numbers) before.headcount.numbers[group] = numbers;
  settle_headcount(spec, before);
  return spec;
}

}  // namespace

std::string standing_of(const std::optional<Cluster>& cluster) {
  return !cluster || cluster->history.empty()
             ? ""
             : fmt::format("{} {}", cluster->revision, outcome_name(cluster->history.back().outcome));
}

std::string key_for(const std::string& project, const std::string& name) {
  if (project == kOperatorProject && is_dns_label(name) && name.size() <= spec::kMaxClusterName) return name;
  std::string slug = lower(name).substr(0, spec::kMaxClusterName - kHashLength - 1);
  std::ranges::replace_if(
      slug, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '-');
  slug.erase(0, slug.find_first_not_of('-'));
  return (slug.empty() ? "c" : slug) + "-" +
         sha256_hex(fmt::format("{}:{}/{}", project.size(), project, name)).substr(0, kHashLength);
}

void Listed::append_to(std::string& page, const std::string& varying, const std::function<std::string()>& write) {
  const std::scoped_lock lock(mutex_);
  if (text_.empty() || varying != varying_) text_ = write(), varying_ = varying;
  page += text_;
}

Phase Entry::phase() const {
  const bool exists = cluster && cluster->created;
  const auto verb_of = [&](const Operation& operation) {
    return operation.kind == kind::kDelete              ? "DELETE"
           : operation.kind == kind::kCreate || !exists ? "CREATE"
                                                        : "UPDATE";
  };
  const Operation* active = tenancy.active();
  if (active != nullptr && active->kind != kind::kBackup) return {verb_of(*active), "IN_PROGRESS", active->reason};
  if (!damage.empty()) return {"UPDATE", "FAILED", damage};
  const auto asked =
      std::find_if(tenancy.operations.rbegin(), tenancy.operations.rend(), [](const Operation& operation) {
        return is_one_of(operation.kind, {kind::kCreate, kind::kApply, kind::kResize, kind::kDelete, kind::kRotate});
      });
  // Unless the CLI has been at it since.
  if (asked != tenancy.operations.rend() && asked->left == standing_of(cluster)) {
    if (asked->state == state::kSucceeded) return {verb_of(*asked), "COMPLETE"};
    return {verb_of(*asked), "FAILED", asked->error + (asked->next.empty() ? "" : "; " + asked->next)};
  }
  if (!cluster || cluster->history.empty()) return {"CREATE", "FAILED", "its creation did not finish"};
  const Outcome outcome = cluster->history.back().outcome;
  const char* verb = !exists || cluster->revision == 1 ? "CREATE" : "UPDATE";
  if (outcome == Outcome::failed) return {verb, "FAILED", fmt::format("revision {} failed", cluster->revision)};
  return {verb, outcome == Outcome::unfinished ? "IN_PROGRESS" : "COMPLETE"};
}

std::string Entry::updated() const {
  std::string latest = cluster && !cluster->history.empty() ? cluster->history.back().time : tenancy.created;
  if (!tenancy.operations.empty())
    latest = std::max({latest, tenancy.operations.back().created, tenancy.operations.back().ended});
  return latest;
}

int Entry::size_of(const NodeGroup& group) const {
  const auto numbers = spec.headcount.numbers.find(group.name);
  return numbers == spec.headcount.numbers.end() ? group.count : static_cast<int>(numbers->second.size());
}

int Entry::size() const {
  int nodes = 0;
  for (const NodeGroup& group : spec.node_groups) nodes += size_of(group);
  return nodes;
}

EntryPtr Fleet::read(const std::string& key, const EntryPtr& before) {
  Entry entry{key};
  std::optional<Tenancy> tenancy;
  try {
    tenancy = documents_.get<Tenancy>("clusters/" + key);
    store::ClusterStore store(root_, key);
    store.withhold_secrets();
    if (auto cluster = store.cluster()) {
      entry.cluster = slimmed(std::move(*cluster));
      entry.spec = store.spec(entry.cluster->revision);
      entry.spec.headcount = entry.cluster->headcount;
    }
    const std::string id = entry.cluster ? entry.cluster->id : "";
    // It is left in the store, in case the record comes back.
    if (tenancy && !tenancy->cluster_id.empty() && tenancy->cluster_id != id && tenancy->active() == nullptr)
      tenancy.reset();
    if (!tenancy && !entry.cluster) return nullptr;
    if (tenancy && tenancy->order && (tenancy->active() != nullptr || !entry.cluster))
      entry.spec = spec_on_order(*tenancy->order, entry.spec);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::unavailable) throw;
    if (!before || before->damage.empty()) log("cluster {} cannot be read: {}", key, error.what());
    entry.damage = "the store cannot read its record; the server's log says why";
  }
  const std::string id = entry.cluster ? entry.cluster->id : "";
  const std::string first = entry.cluster && !entry.cluster->history.empty() ? entry.cluster->history.front().time : "";
  entry.tenancy = tenancy.value_or(Tenancy{.id = uuid_from(sha256_hex(key + "/" + id)),
                                           .project = kOperatorProject,
                                           .name = key,
                                           .created = first,
                                           .cluster_id = id});
  if (before && before->tenancy.id == entry.tenancy.id) entry.health = before->health;
  return std::make_shared<const Entry>(std::move(entry));
}

EntryPtr Fleet::known(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  return entries_.contains(key) ? entries_.at(key) : nullptr;
}

EntryPtr Fleet::reload(const std::string& key) {
  const std::scoped_lock turn(reloading_[std::hash<std::string>()(key) % reloading_.size()]);
  EntryPtr entry = read(key, known(key));
  const std::scoped_lock lock(mutex_);
  if (entry) entries_[key] = entry;
  if (entry || entries_.erase(key) > 0) sorted_.reset();
  return entry;
}

void Fleet::refresh() {
  const SteadyClock::time_point asked = SteadyClock::now();
  const std::scoped_lock turn(refreshing_);
  // One that began while this waited has seen all that this would.
  if (refresh_began_ > asked) return;
  refresh_began_ = SteadyClock::now();
  StringMap now = documents_.cluster_versions();
  for (const auto& [key, version] : documents_.versions("clusters")) now[key] += "/" + version;
  Strings changed;
  for (const auto& [key, version] : now) {
    const EntryPtr entry = known(key);
    if (!versions_.contains(key) || versions_.at(key) != version || (entry && !entry->damage.empty()))
      changed.push_back(key);
  }
  for (const auto held = all(); const EntryPtr& entry : *held) {
    if (!now.contains(entry->key)) changed.push_back(entry->key);
  }
  parallel_for(
      changed.size(), [&](size_t i) { reload(changed[i]); }, 8);
  versions_ = std::move(now);
}

std::shared_ptr<const std::vector<EntryPtr>> Fleet::all() {
  const std::scoped_lock lock(mutex_);
  if (sorted_) return sorted_;
  std::vector<EntryPtr> list;
  for (const auto& [key, entry] : entries_) list.push_back(entry);
  std::ranges::sort(list, {}, [](const EntryPtr& entry) { return std::tie(entry->tenancy.name, entry->tenancy.id); });
  return sorted_ = std::make_shared<const std::vector<EntryPtr>>(std::move(list));
}

}  // namespace slipway::server
