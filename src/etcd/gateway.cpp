#include "etcd/gateway.h"

#include "base/error.h"
#include "base/json.h"

namespace slipway::etcd {
namespace {

Json call(http::Client& client, const std::string& path, const Json& body = Json::object(), Duration limit = 2s) {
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
    return client.send({"GET", "/health"}, 2s).ok();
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
  if (wanted.kind == make_leader) {
    call(client, "/v3/maintenance/transfer-leadership", {{"targetID", id}}, 10s);
  } else {
    call(client, wanted.kind == promote ? "/v3/cluster/member/promote" : "/v3/cluster/member/remove", {{"ID", id}},
         10s);
  }
}

}  // namespace slipway::etcd
