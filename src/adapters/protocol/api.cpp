#include "adapters/protocol/api.h"

#include <algorithm>
#include <array>

#include "core/codec/fields.h"

namespace slipway {

// Their fields are listed in codec/, so that is where these are compiled.
extern template std::string encode(const NodeConfig&);
extern template std::string encode(const std::vector<SecretFile>&);
extern template NodeConfig decode<NodeConfig>(std::string_view);
extern template std::vector<SecretFile> decode<std::vector<SecretFile>>(std::string_view);

namespace protocol {
namespace {

constexpr std::array<std::pair<ErrorKind, int>, 6> kStatuses{{{ErrorKind::invalid, 400},
                                                              {ErrorKind::denied, 403},
                                                              {ErrorKind::conflict, 409},
                                                              {ErrorKind::locked, 423},
                                                              {ErrorKind::unavailable, 503},
                                                              {ErrorKind::outcome_unknown, 504}}};

[[noreturn]] void throw_refusal(const http::Response& response) {
  const auto* known = std::ranges::find(kStatuses, response.status, &std::pair<ErrorKind, int>::second);
  throw Error(known == kStatuses.end() ? ErrorKind::failed : known->first, "{}",
              dig_text(parse_json(response.body), "/error"))
      .because(response.status == 404 ? Cause::no_such_route : Cause::other);
}

}  // namespace

SLIPWAY_FIELDS(CertificateRequest, node, challenge, public_keys, signature)

std::string encode_delivery(const Delivery& delivery) {
  return fmt::format(R"({{"config":{},"secrets":{},"trial":{}}})", encode(delivery.config), encode(delivery.secrets),
                     delivery.trial == Trial::yes);
}

Delivery decode_delivery(std::string_view body) {
  const Json json = parse_json(body);
  return {decode<NodeConfig>(compact(dig(json, "/config"))),
          decode<std::vector<SecretFile>>(compact(dig(json, "/secrets"))),
          dig(json, "/trial") == true ? Trial::yes : Trial::no};
}

std::string CertificateRequest::signed_text(const std::string& cluster_id) const {
  return compact(Json::array({"slipway certificate request", cluster_id, node, challenge, public_keys}));
}

std::string announcement_text(const std::string& cluster_id, int64_t era, const IpAddress& controller) {
  return compact(Json::array(
      {"slipway controller", era == 0 ? cluster_id : fmt::format("{} {}", cluster_id, era), controller.str()}));
}

Fence fence_in(std::string_view target) {
  const Strings parts = split(split(target, '=').back(), '.');
  return parts.size() == 2 ? Fence{parse_integer(parts[0]).value_or(0), parts[1]} : Fence{};
}

bool may_call(const Route& route, const Strings& groups) {
  return route.caller == Caller::anyone || is_one_of(group::kOperators, groups) ||
         (route.caller == Caller::observer && is_one_of(group::kObservers, groups));
}

http::Response error_response(const std::exception& error) {
  http::Response response{500, compact({{"error", error.what()}})};
  const auto* ours = dynamic_cast<const Error*>(&error);
  for (const auto& [kind, status] : kStatuses) {
    if (ours != nullptr && ours->kind() == kind) response.status = status;
  }
  return response;
}

std::string call(http::Client& client, const Route& route, const Deadline& deadline, std::string body,
                 const Fence& fence) {
  const std::string query = fence.epoch == 0 ? "" : fmt::format("?fence={}.{}", fence.epoch, fence.token);
  http::Response response = client.send({route.method, route.path + query, std::move(body)}, deadline);
  if (!response.ok()) throw_refusal(response);
  return std::move(response.body);
}

void download(http::Client& client, const Route& route, std::string body, const http::BodySink& sink,
              Duration patience) {
  const http::Response response = client.send({route.method, route.path, std::move(body)}, 2h, sink, patience);
  if (!response.ok()) throw_refusal(response);
}

}  // namespace protocol

SLIPWAY_CODEC(protocol::CertificateRequest)

}  // namespace slipway
