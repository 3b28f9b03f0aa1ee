#include "adapters/etcd/gateway.h"

#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::etcd {
namespace {

Json call(http::Client& client, const std::string& path, const Json& body = Json::object(),
          const Deadline& limit = 2s) {
  const http::Response response = client.send({"POST", path, compact(body)}, limit);
  if (response.ok()) return parse_json(response.body);
  throw Error(
      ErrorKind::unavailable, "{}",
      response.body.starts_with('{') ? dig_text(parse_json(response.body), "/message") : last_line(response.body));
}

std::optional<Endpoint> peer_of(const Json& member) {
  const Json& urls = dig(member, "/peerURLs");
  return urls.empty() ? std::nullopt : Endpoint::parse(split(urls.front().get<std::string>(), '/').back());
}

bool is_healthy(http::Client& client) {
  try {
    // A full member still votes, and may need a restart to get more room.
    return client.send({"GET", "/health?exclude=NOSPACE"}, 2s).ok();
  } catch (const Error&) {
    return false;  // without quorum the read waits for longer than we do
  }
}

// The gateway gives ids as decimal strings. etcd's own tools and logs use hex.
std::string in_hex(const std::string& id) { return fmt::format("{:x}", std::stoull(id)); }

}  // namespace

EtcdView view(const Endpoint& member, const http::Credentials& credentials) {
  http::Client client(http::server_at(member, credentials));
  // First, because a quorum read also brings the member up to date with every change that has been agreed.
  // It is tried twice, since a read that meets an election is lost.
  bool healthy = is_healthy(client);
  if (!healthy) healthy = is_healthy(client);
  const Json status = call(client, "/v3/maintenance/status");
  const Json list = call(client, "/v3/cluster/member/list");
  EtcdView view;
  for (const Json& entry : dig(list, "/members")) {
    const std::string id = dig_text(entry, "/ID");
    view.members.push_back({.id = in_hex(id),
                            .name = dig_text(entry, "/name"),
                            .learner = dig(entry, "/isLearner") == true,
                            .leader = id == dig_text(status, "/leader"),
                            .healthy = id == dig_text(status, "/header/member_id") && healthy,
                            .peer = peer_of(entry)});
  }
  return view;
}

void change(const Endpoint& member, const http::Credentials& credentials, const EtcdChange& wanted) {
  using enum EtcdChange::Kind;
  http::Client client(http::server_at(member, credentials));
  if (wanted.kind == add_learner) {
    call(client, "/v3/cluster/member/add",
         {{"peerURLs", Json::array({"https://" + wanted.peer.value().str()})}, {"isLearner", true}}, 10s);
    return;
  }
  const std::string id = std::to_string(std::stoull(wanted.member, nullptr, 16));
  if (wanted.kind == move) {
    call(client, "/v3/cluster/member/update",
         {{"ID", id}, {"peerURLs", Json::array({"https://" + wanted.peer.value().str()})}}, 10s);
  } else if (wanted.kind == make_leader) {
    call(client, "/v3/maintenance/transfer-leadership", {{"targetID", id}}, 10s);
  } else {
    call(client, wanted.kind == promote ? "/v3/cluster/member/promote" : "/v3/cluster/member/remove", {{"ID", id}},
         10s);
  }
}

Usage usage(const Endpoint& member, const http::Credentials& credentials) {
  http::Client client(http::server_at(member, credentials));
  const Json status = call(client, "/v3/maintenance/status");
  const auto number = [&](const char* path) { return parse_integer(dig_text(status, path)).value_or(0); };
  return {number("/dbSize"), number("/dbSizeInUse"), number("/header/revision"),
          dig_text(status, "/leader") == dig_text(status, "/header/member_id"),
          contains(compact(dig(status, "/errors")), "NOSPACE")};
}

void compact_history(const Endpoint& member, const http::Credentials& credentials, int64_t revision) {
  http::Client client(http::server_at(member, credentials));
  try {
    call(client, "/v3/kv/compaction", {{"revision", std::to_string(revision)}, {"physical", true}}, 25s);
  } catch (const Error& error) {
    if (!contains(error.what(), "has been compacted")) throw;
  }
}

void defragment(const Endpoint& member, const http::Credentials& credentials, const std::stop_token& stop) {
  http::Client client(http::server_at(member, credentials));
  call(client, "/v3/maintenance/defragment", Json::object(), {15min, stop});
}

void clear_space_alarms(const Endpoint& member, const http::Credentials& credentials) {
  http::Client client(http::server_at(member, credentials));
  const Json list = call(client, "/v3/maintenance/alarm", {{"action", "GET"}}, 10s);
  for (Json alarm : dig(list, "/alarms")) {
    if (dig_text(alarm, "/alarm") != "NOSPACE") continue;
    alarm["action"] = "DEACTIVATE";
    call(client, "/v3/maintenance/alarm", alarm, 10s);
  }
}

void delete_prefix(const Endpoint& member, const http::Credentials& credentials, const std::string& prefix) {
  if (prefix.empty()) throw Error(ErrorKind::invalid, "the prefix is empty");
  std::string end = prefix;
  ++end.back();
  http::Client client(http::server_at(member, credentials));
  call(client, "/v3/kv/deleterange", {{"key", to_base64(prefix)}, {"range_end", to_base64(end)}}, 10s);
}

}  // namespace slipway::etcd
