#include "frontends/server/records.h"

#include "adapters/store/store_key.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/codec/codec.h"
#include "core/codec/node_fields.h"
#include "core/spec/dump.h"
#include "core/spec/withheld.h"

namespace slipway {

NLOHMANN_JSON_SERIALIZE_ENUM(TaskResult, {{TaskResult::failed, "failed"},
                                          {TaskResult::succeeded, "succeeded"},
                                          {TaskResult::refused, "refused"}})
SLIPWAY_FIELDS(Task, kind, group, nodes, node_id, reason, after, before)
SLIPWAY_FIELDS(FinishedTask, kind, group, nodes, node_id, zones, ending, ended)
SLIPWAY_FIELDS(CareRecord, deeds, capacities)

namespace server {

NLOHMANN_JSON_SERIALIZE_ENUM(Rank, {{Rank::reader, "reader"}, {Rank::member, "member"}, {Rank::admin, "admin"}})
SLIPWAY_FIELDS(Project, created)
SLIPWAY_FIELDS(Token, hash, project, rank, name, created, expires)
SLIPWAY_FIELDS(Quota, project, clusters, id, created, updated)
SLIPWAY_FIELDS(Template, fields)
SLIPWAY_FIELDS(Order, kind, cluster, cluster_id, revision, who, reason, specs, headcount, nodes, only, allow_delete,
               may_delete, options, task, sealed_specs, project)
SLIPWAY_FIELDS(Operation, id, kind, who, reason, state, error, next, created, ended, left)
SLIPWAY_FIELDS(Event, time, level, subject, text)
SLIPWAY_FIELDS(OperationLog, operation, project, cluster, cluster_id, cluster_name, events, result)
SLIPWAY_FIELDS(Tenancy, id, project, name, user, created, cluster_id, operations, order, claim, attempts, magnum, care)

const Strings& rank_names() {
  static const Strings names = {"reader", "member", "admin"};
  return names;
}

void seal_specs(Order& order) {
  const auto key = store::key_from_environment();
  if (!key || !order.sealed_specs.empty()) return;
  Strings open;
  for (const Spec& whole : specs_of(order)) open.push_back(spec::freeze(spec::withheld(whole)));
  if (open == order.specs) return;
  StringMap numbered;
  for (const std::string& frozen : order.specs) numbered.emplace(std::to_string(numbered.size()), frozen);
  order.sealed_specs = store::seal_with(*key, "slipway/order", encode(numbered));
  // Wrapped, so that a server of an earlier release refuses them, and never applies their placeholders.
  order.specs = {compact({{"format", 2}, {"open", open.front()}})};
}

Spec spec_to_show(const Order& order) {
  const std::string& first = order.specs.front();
  return spec::thaw(order.sealed_specs.empty() ? first : dig_text(parse_json(first), "/open"));
}

std::vector<Spec> specs_of(const Order& order) {
  std::vector<Spec> specs;
  if (order.sealed_specs.empty()) {
    for (const std::string& frozen : order.specs) specs.push_back(spec::thaw(frozen));
    return specs;
  }
  const auto key = store::key_from_environment();
  const auto opened = key ? store::unseal_with(*key, "slipway/order", order.sealed_specs) : std::nullopt;
  if (!opened) {
    throw Error(ErrorKind::denied, "the requested spec is encrypted with a key that this server does not have")
        .next("start the server with the key that it had when the request was made");
  }
  for (const auto& [number, frozen] : decode<StringMap>(*opened)) specs.push_back(spec::thaw(frozen));
  return specs;
}

std::string timestamp() { return short_timestamp(WallClock::now()); }

Duration time_now() { return std::chrono::duration_cast<Duration>(WallClock::now().time_since_epoch()); }

std::string uuid_from(const std::string& hex) {
  return fmt::format("{}-{}-4{}-a{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3), hex.substr(15, 3),
                     hex.substr(18, 12));
}

std::string new_uuid() { return uuid_from(to_hex(random_bytes(16))); }

}  // namespace server

SLIPWAY_STORED(server::Project)
SLIPWAY_STORED(server::Token)
SLIPWAY_STORED(server::Quota)
SLIPWAY_STORED(server::Template)
SLIPWAY_STORED(server::Order)
SLIPWAY_STORED(server::OperationLog)
SLIPWAY_STORED(server::Tenancy)

}  // namespace slipway
