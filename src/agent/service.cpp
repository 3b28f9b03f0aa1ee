#include "agent/service.h"

#include "agent/config_files.h"
#include "agent/etcd_founding.h"
#include "agent/etcd_member.h"
#include "agent/fence.h"
#include "agent/health.h"
#include "agent/images.h"
#include "agent/join_desk.h"
#include "agent/programs.h"
#include "agent/staging.h"
#include "base/encoding.h"
#include "base/error.h"
#include "codec/codec.h"
#include "model/layout.h"
#include "os/process.h"
#include "pki/certificates.h"
#include "pki/keys.h"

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

std::string configure(Agent& agent, Body body) {
  agent.configure(protocol::decode_delivery(body));
  return "{}";
}

std::string bootstrap_etcd(Agent& agent, Body body) {
  controller(agent);
  const auto bootstrap = decode<EtcdBootstrap>(body);
  if (bootstrap.member.empty()) {
    accept_bootstrap(bootstrap);
  } else {
    accept_joining(bootstrap, agent.status().find(component::kEtcd) != nullptr);
  }
  agent.wake();
  return "{}";
}

std::string hear_announcement(Agent& agent, Body body) {
  auto message = decode<StringMap>(body);
  const auto address = IpAddress::parse(message["address"]);
  const auto runtime = configured(agent);
  const std::string signer = pki::public_key_in(os::read_file(layout::authority(authority::kAgents)));
  if (!address ||
      !pki::verify(signer, protocol::announcement_text(agent.enrolment().cluster_id, *address), message["signature"])) {
    throw Error(ErrorKind::denied, "the announcement is not signed by a controller");
  }
  runtime->add_controller(*address);
  return "{}";
}

// For a handler with nothing to say.
template <void (*Work)(Agent&, Body)>
std::string silently(Agent& agent, Body body) {
  Work(agent, body);
  return "{}";
}

void ask_dns(Agent& agent, Body) { check_dns(configured(agent)->config()); }
void ask_health(Agent& agent, Body body) {
  check_health(configured(agent)->config(), agent.status(), decode<Strings>(body));
}
void rehearse_config(Agent&, Body body) { rehearse(decode<NodeConfig>(body)); }
void load_image(Agent&, Body body) { import_image(decode<StringMap>(body)["sha256"], 30min); }
void keep(Agent&, Body) { keep_config(); }
void revert(Agent& agent, Body) { agent.revert(); }
void upgrade(Agent& agent, Body body) { agent.retire_for(verified_agent(decode<StringMap>(body)["sha256"])); }
void change_members(Agent& agent, Body body) { change_etcd(configured(agent)->config(), decode<EtcdChange>(body)); }

void upload(Agent&, Body body) {
  const size_t end = body.find('\n');
  const Strings head = words(std::string_view(body).substr(0, end));
  if (end == std::string::npos || head.size() != 3)
    throw Error(ErrorKind::invalid, "a piece starts with NAME OFFSET SIZE");
  const std::string_view bytes = std::string_view(body).substr(end + 1);
  const off_t offset = parse_integer(head[1]).value_or(0);
  receive_piece(head[0], offset, bytes);
  if (offset + std::ssize(bytes) == parse_integer(head[2])) finish_receiving(head[0]);
}

std::string run_command(Agent&, Body body) {
  const auto argv = decode<Strings>(body);
  if (argv.size() < 2) throw Error(ErrorKind::invalid, "there is no command to run");
  const os::Output output =
      os::run({.argv = {argv.begin() + 1, argv.end()}, .own_session = true}, 1s * parse_integer(argv[0]).value_or(0));
  return encode(
      StringMap{{"code", std::to_string(output.code)}, {"out", to_base64(output.out)}, {"err", to_base64(output.err)}});
}

template <auto Answer>
auto at_join_desk(Agent& agent, Body body) {
  return Answer(agent.enrolment(), controller(agent)->config(), decode<roster::Request>(body));
}

std::string own_program(Agent& agent, Body body) {
  at_join_desk<join_kit>(agent, body);
  return "/proc/self/exe";
}

struct Handler {
  protocol::Route route;
  std::string (*run)(Agent&, Body);
  bool names_file = false;  // what it returns is the path of the reply
};

const Handler kHandlers[] = {
    {protocol::kStatus, [](Agent& agent, Body) { return encode(agent.status()); }},
    {protocol::kState, [](Agent& agent, Body) { return encode(agent.state()); }},
    {protocol::kEtcd, [](Agent& agent, Body) { return encode(etcd_view(configured(agent)->config())); }},
    {protocol::kDns, silently<ask_dns>},
    {protocol::kDoomedApis, [](Agent& agent, Body) { return encode(doomed_apis(controller(agent)->config())); }},
    {protocol::kHealth, silently<ask_health>},
    {protocol::kRehearse, silently<rehearse_config>},
    {protocol::kLoadImage, silently<load_image>},
    {protocol::kFence, [](Agent&, Body body) { return encode(raise_fence(decode<Fence>(body))); }},
    {protocol::kLacking, [](Agent&, Body body) { return encode(lacking(decode<StringMap>(body))); }},
    {protocol::kUpload, silently<upload>},
    {protocol::kDownload, [](Agent&, Body body) { return staged_file(decode<StringMap>(body)["asset"]).string(); },
     true},
    {protocol::kRun, run_command},
    {protocol::kJoined, [](Agent& agent, Body) { return encode(joined_nodes(controller(agent)->config())); }},
    {protocol::kJoinKit, at_join_desk<join_kit>},
    {protocol::kJoinProgram, own_program, true},
    {protocol::kJoinAsset, [](Agent& agent, Body body) { return at_join_desk<join_asset>(agent, body).string(); },
     true},
    {protocol::kJoin, [](Agent& agent, Body body) { return encode(at_join_desk<admit>(agent, body)); }},
    {protocol::kPutConfig, configure},
    {protocol::kKeepConfig, silently<keep>},
    {protocol::kRevertConfig, silently<revert>},
    {protocol::kUpgrade, silently<upgrade>},
    {protocol::kBootstrap, bootstrap_etcd},
    {protocol::kChangeEtcd, silently<change_members>},
    {protocol::kSnapshot,
     [](Agent& agent, Body) {
       return encode(StringMap{{"path", snapshot_etcd(controller(agent)->config())}});
     }},
    {protocol::kAnnounce, hear_announcement},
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
  for (const Handler& handler : kHandlers) {
    const protocol::Route& route = handler.route;
    if (request.method != route.method || split(request.target, '?').front() != route.path) continue;
    try {
      if (!protocol::may_call(route, request.peer_groups)) {
        throw Error(ErrorKind::denied, "{} {} needs an operator's certificate", route.method, route.path);
      }
      const auto run = [&] { return handler.run(agent, request.body); };
      if (handler.names_file) return {.file = run()};
      return {200,
              route.caller == protocol::Caller::writer ? behind_fence(protocol::fence_in(request.target), run) : run()};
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
