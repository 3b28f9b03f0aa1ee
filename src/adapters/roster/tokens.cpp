#include "adapters/roster/tokens.h"

#include "adapters/pki/certificates.h"
#include "adapters/pki/keys.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"

namespace slipway::roster {
namespace {

const std::string kSecrets = "/api/v1/namespaces/" + layout::kNamespace + "/secrets";
const std::string kRecords = "/api/v1/namespaces/" + layout::kNamespace + "/configmaps";
const std::string kExpiresLabel = "slipway/expires";
constexpr int64_t kWeek = int64_t{7} * 24 * 3600;

std::string secret_path(const std::string& id) { return kSecrets + "/" + layout::token_secret(id); }
std::string field(const Json& secret, const std::string& name) {
  return from_base64(dig_text(secret, "/data/" + name));
}

// What is signed says what it is, so that one signature cannot pass for another.
std::string grant_text(const std::string& grant) { return "slipway grant " + grant; }
std::string entry_text(const std::string& entry) { return "slipway joined node " + entry; }

std::optional<RosterEntry> entry_in(const Json& record, const std::string& authorities) {
  const std::string entry = dig_text(record, "/data/entry");
  try {
    if (pki::is_signed_by_any(authorities, entry_text(entry), dig_text(record, "/data/signature")))
      return decode<RosterEntry>(entry);
  } catch (const Error&) {
    // No controller wrote it.
  }
  return std::nullopt;
}

[[noreturn]] void refuse(const std::string& reason) { throw Error(ErrorKind::denied, "{}", reason); }

}  // namespace

void publish_token(kube::Client& api, const Grant& grant, const std::string& kit, const Secret& operators_key) {
  Strings stale;
  api.list(kube::with_query(kSecrets, "labelSelector", fmt::format("{}<{}", kExpiresLabel, unix_time() - kWeek)),
           [&](const Json& secret) { stale.push_back(dig_text(secret, "/metadata/name")); });
  for (const std::string& name : stale) api.remove(kSecrets + "/" + name);
  const std::string text = encode(grant);
  api.create(
      kSecrets,
      {{"metadata",
        {{"name", layout::token_secret(grant.id)}, {"labels", {{kExpiresLabel, std::to_string(grant.expires)}}}}},
       {"type", "slipway/join-token"},
       {"stringData", {{"grant", text}, {"signature", pki::sign(operators_key, grant_text(text))}, {"kit", kit}}}});
}

void forget_tokens(kube::Client& api, const Cluster& cluster) {
  api.remove(kube::with_query(kSecrets, "labelSelector", kExpiresLabel));
  Strings stale;
  api.list(kube::with_query(kRecords, "labelSelector", layout::kJoinedLabel), [&](const Json& record) {
    const std::string name = dig_text(record, "/metadata/name");
    if (cluster.find_node(name.substr(layout::joined_record("").size())) == nullptr) stale.push_back(name);
  });
  for (const std::string& name : stale) api.remove(kRecords + "/" + name);
}

std::vector<RosterEntry> joined_nodes(kube::Client& api, const std::string& agents_authority) {
  std::vector<RosterEntry> nodes;
  api.list(kube::with_query(kRecords, "labelSelector", layout::kJoinedLabel), [&](const Json& record) {
    if (auto entry = entry_in(record, agents_authority)) nodes.push_back(std::move(*entry));
  });
  return nodes;
}

std::optional<RosterEntry> joined_node(kube::Client& api, const std::string& agents_authority,
                                       const std::string& name) {
  if (!is_dns_label(name)) return std::nullopt;
  auto entry = entry_in(api.find(kRecords + "/" + layout::joined_record(name)), agents_authority);
  return entry && entry->name == name ? entry : std::nullopt;
}

Redemption::Redemption(kube::Client& api, const Enrolment& controller, Request request)
    : api_(api), request_(std::move(request)) {
  // Its kit has the old authorities, so the node would be left behind.
  if (certificates_in(controller.operators_authority).size() > 1) refuse("the cluster's authorities are being rotated");
  const Json secret = is_dns_label(request_.id) ? api_.find(secret_path(request_.id)) : Json();
  const std::string text = field(secret, "grant");
  const bool is_signed = !text.empty() && pki::verify(pki::public_key_in(controller.operators_authority),
                                                      grant_text(text), field(secret, "signature"));
  if (is_signed) grant_ = decode<Grant>(text);
  kit_ = field(secret, "kit");
  if (!is_signed || grant_.cluster_id != controller.cluster_id || grant_.id != request_.id ||
      grant_.secret_digest != sha256_hex(request_.secret.reveal()) || grant_.kit_digest != sha256_hex(kit_)) {
    refuse("the cluster has no such token");
  }
  stored_ = compact(secret);
  const std::string spender = field(secret, "spent");
  if (!spender.empty() &&
      (spender != request_.public_key || !pki::verify(spender, request_.signed_text(), request_.signature)))
    refuse("the token has been used already");
  if (unix_time() >= grant_.expires)
    refuse("the token expired at " + short_timestamp(WallClock::from_time_t(grant_.expires)));
  if (request_.machine.name != grant_.name)
    refuse(fmt::format("the token is for the node {}, not {}", grant_.name, request_.machine.name));
  if (request_.role != grant_.role)
    refuse(fmt::format("the token is for a {}, not a {}", role_name(grant_.role), role_name(request_.role)));
}

RosterEntry Redemption::spend(std::vector<RosterEntry> known, const KeyPair& agents_authority) {
  const Machine& machine = request_.machine;
  if (!pki::verify(request_.public_key, request_.signed_text(), request_.signature))
    refuse("the request is not signed by its key");
  RosterEntry entry{
      grant_.name,    node_id(request_.public_key), grant_.group, grant_.role, machine.addresses, request_.public_key,
      machine.traits, machine.machine_id,           true};
  const auto cluster = decode<Cluster>(decode<Kit>(kit_).cluster);
  if (!std::ranges::equal(entry.addresses, cluster.roster.at(0).addresses, {}, &IpAddress::family, &IpAddress::family))
    refuse("a node has one address in each of the cluster's families");
  if (is_one_of(entry.id, cluster.tombstones))
    refuse("this host's key is that of a removed node; reset the host first");

  for (RosterEntry& node : joined_nodes(api_, agents_authority.certificate)) known.push_back(std::move(node));
  for (const RosterEntry& node : known) {
    if (is_one_of(node.id, cluster.tombstones) || (node.name == entry.name && node.id == entry.id)) continue;
    if (node.name == entry.name) refuse("the cluster has a node " + node.name + " already");
    if (!entry.machine_id.empty() && node.machine_id == entry.machine_id)
      refuse("node " + node.name + " has this host's machine id");
    if (node.id == entry.id || std::ranges::find_first_of(node.addresses, entry.addresses) != node.addresses.end())
      refuse("node " + node.name + " has this host's address or key");
  }

  // The write is conditional on the version that was read. A record is made only then, so a node that was removed
  // cannot bring itself back.
  Json secret = parse_json(stored_);
  if (dig(secret, "/data/recorded").is_null()) {
    secret["data"]["spent"] = to_base64(request_.public_key);
    secret = api_.replace(secret_path(request_.id), secret);
    const std::string text = encode(entry);
    const Json record = {
        {"metadata", {{"name", layout::joined_record(entry.name)}, {"labels", {{layout::kJoinedLabel, ""}}}}},
        {"data", {{"entry", text}, {"signature", pki::sign(agents_authority.key, entry_text(text))}}}};
    if (!joined_node(api_, agents_authority.certificate, entry.name)) api_.create(kRecords, record);
    secret["data"]["recorded"] = to_base64("yes");
    api_.replace(secret_path(request_.id), secret);
  }
  const auto recorded = joined_node(api_, agents_authority.certificate, entry.name);
  if (!recorded || recorded->id != entry.id) refuse("the token has been used already");
  return *recorded;
}

}  // namespace slipway::roster
