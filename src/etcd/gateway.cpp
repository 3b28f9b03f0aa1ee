#include "etcd/gateway.h"

#include "base/error.h"
#include "base/json.h"

namespace slipway::etcd {
namespace {

Json call(http::Client& client, const std::string& path) {
  const http::Response response = client.send({"POST", path, "{}"}, 2s);
  if (!response.ok())
    throw Error(ErrorKind::unavailable, "etcd answered {}: {}", response.status, last_line(response.body));
  return parse_json(response.body);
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
  const Json status = call(client, "/v3/maintenance/status");
  const Json list = call(client, "/v3/cluster/member/list");
  EtcdView view;
  for (const Json& entry : dig(list, "/members")) {
    const std::string id = dig_text(entry, "/ID");
    view.members.push_back({.id = in_hex(id),
                            .name = dig_text(entry, "/name"),
                            .learner = dig(entry, "/isLearner") == true,
                            .leader = id == dig_text(status, "/leader"),
                            .healthy = id == dig_text(status, "/header/member_id") && is_healthy(client)});
  }
  return view;
}

}  // namespace slipway::etcd
