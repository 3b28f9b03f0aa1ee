#include "frontends/server/records.h"

#include "base/encoding.h"
#include "core/codec/node_fields.h"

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
               may_delete, options, task)
SLIPWAY_FIELDS(Operation, id, kind, who, reason, state, error, next, created, ended, left)
SLIPWAY_FIELDS(Event, time, level, subject, text)
SLIPWAY_FIELDS(OperationLog, operation, project, cluster, cluster_id, cluster_name, events, result)
SLIPWAY_FIELDS(Tenancy, id, project, name, user, created, cluster_id, operations, order, claim, attempts, magnum, care)

const Strings& rank_names() {
  static const Strings names = {"reader", "member", "admin"};
  return names;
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
