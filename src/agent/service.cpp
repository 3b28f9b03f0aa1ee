#include "agent/service.h"

#include "agent/images.h"
#include "base/error.h"
#include "codec/codec.h"
#include "etcd/gateway.h"
#include "model/layout.h"
#include "os/dns.h"

namespace slipway::agent {
namespace {

using Body = const std::string&;

std::shared_ptr<const Runtime> configured(const Agent& agent) {
  auto runtime = agent.runtime();
  if (!runtime) throw Error(ErrorKind::unavailable, "{} is not configured", agent.enrolment().node);
  return runtime;
}

std::shared_ptr<const Runtime> controller(const Agent& agent) {
  auto runtime = configured(agent);
  if (!runtime->config().controller) throw Error(ErrorKind::invalid, "{} is not a controller", agent.enrolment().node);
  return runtime;
}

std::string etcd_view(Agent& agent, Body) {
  const Endpoint member{IpAddress::loopback(), controller(agent)->config().controller->etcd_client_port};
  try {
    const std::string pem = os::read_file(layout::certificate("agent-etcd-client"));
    return encode(etcd::view(member, {os::read_file(layout::authority(authority::kEtcd)), pem, Secret(pem)}));
  } catch (const Error& error) {
    throw Error(ErrorKind::unavailable, "etcd: {}", error.what());
  }
}

std::string check_dns(Agent& agent, Body) {
  const auto runtime = configured(agent);
  const IpAddress& server = runtime->config().dns_address;
  const std::string name = "kubernetes.default.svc." + runtime->config().dns_domain;
  try {
    // Short, because a question sent before kube-proxy has its rules is lost, and only a new one can be answered.
    if (!os::query_dns({server, 53}, name, server.family(), 500ms).empty()) return "{}";
  } catch (const Error& error) {
    throw Error(ErrorKind::unavailable, "DNS at {}: {}", server.str(), error.what());
  }
  throw Error(ErrorKind::unavailable, "DNS at {} has no address for {}", server.str(), name);
}

struct Handler {
  protocol::Route route;
  std::string (*run)(Agent&, Body);
};

const Handler kHandlers[] = {
    {protocol::kStatus, [](Agent& agent, Body) { return encode(agent.status()); }},
    {protocol::kGetConfig, [](Agent& agent, Body) { return encode(agent.saved_config()); }},
    {protocol::kEtcd, etcd_view},
    {protocol::kDns, check_dns},
    {protocol::kPutConfig,
     [](Agent& agent, Body body) -> std::string {
       agent.configure(protocol::decode_delivery(body));
       return "{}";
     }},
    {protocol::kBootstrap,
     [](Agent& agent, Body body) -> std::string {
       controller(agent);
       agent.bootstrap_etcd(decode<EtcdBootstrap>(body));
       return "{}";
     }},
    {protocol::kLoadImage,
     [](Agent&, Body body) -> std::string {
       import_image(decode<StringMap>(body)["sha256"], 30min);
       return "{}";
     }},
    {protocol::kChallenge,
     [](Agent& agent, Body) {
       return encode(StringMap{{"challenge", controller(agent)->issuer()->challenge()}});
     }},
    {protocol::kCertificates,
     [](Agent& agent, Body body) {
       return encode(controller(agent)->issuer()->issue(decode<protocol::CertificateRequest>(body)));
     }},
};

http::Response handle(Agent& agent, const http::Request& request) {
  for (const auto& [route, run] : kHandlers) {
    if (request.method != route.method || request.target != route.path) continue;
    try {
      if (!protocol::may_call(route, request.peer_groups)) {
        throw Error(ErrorKind::denied, "{} {} needs an operator's certificate", route.method, route.path);
      }
      return {200, run(agent, request.body)};
    } catch (const std::exception& error) {
      return protocol::error_response(error);
    }
  }
  return {404, encode(StringMap{{"error", "this agent has no such route"}})};
}

}  // namespace

http::Service service_of(Agent& agent) {
  const auto tls = [&agent] {
    const std::string pem = os::read_file(layout::certificate("agent"));
    return http::TlsContext::server({agent.enrolment().operators_authority, pem, Secret(pem)});
  };
  return {tls, [&agent](const http::Request& request) { return handle(agent, request); }};
}

}  // namespace slipway::agent
