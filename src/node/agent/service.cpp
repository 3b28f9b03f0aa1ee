#include "node/agent/service.h"

#include <csignal>

#include "adapters/os/process.h"
#include "adapters/pki/certificates.h"
#include "adapters/pki/keys.h"
#include "adapters/protocol/pieces.h"
#include "adapters/supervisor/supervisor.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "node/agent/config_files.h"
#include "node/agent/era.h"
#include "node/agent/etcd_founding.h"
#include "node/agent/etcd_member.h"
#include "node/agent/fence.h"
#include "node/agent/handler.h"
#include "node/agent/health.h"
#include "node/agent/identity.h"
#include "node/agent/images.h"
#include "node/agent/join_desk.h"
#include "node/agent/metrics.h"
#include "node/agent/programs.h"
#include "node/agent/staging.h"

namespace slipway::agent {
namespace {

std::string configure(Agent& agent, Body body) {
  agent.configure(protocol::decode_delivery(body));
  return "{}";
}

std::string bootstrap_etcd(Agent& agent, Body body) {
  const int64_t era = controller(agent)->config().era;
  const auto bootstrap = decode<EtcdBootstrap>(body);
  if (bootstrap.member.empty()) {
    accept_bootstrap(bootstrap);
  } else {
    accept_joining(bootstrap, agent.status().find(component::kEtcd) != nullptr);
    note_data_era(era);
  }
  agent.wake();
  return "{}";
}

std::string hear_announcement(Agent& agent, Body body) {
  auto message = decode<StringMap>(body);
  const auto address = IpAddress::parse(message["address"]);
  const auto runtime = configured(agent);
  const int64_t era = parse_integer(message["era"]).value_or(0);
  if (era < runtime->config().era)
    throw Error(ErrorKind::denied, "the announcement is from before etcd was founded anew");
  if (!address || !pki::is_signed_by_any(os::read_file(layout::authority(authority::kAgents)),
                                         protocol::announcement_text(agent.enrolment().cluster_id, era, *address),
                                         message["signature"])) {
    throw Error(ErrorKind::denied, "the announcement is not signed by a controller");
  }
  runtime->add_controller(*address);
  return "{}";
}

http::Response metrics(Agent& agent, Body) {
  const auto runtime = configured(agent);
  return {.body = metrics_text(runtime->config(), agent.status(), runtime->vitals(), runtime->probe().latest()),
          .content_type = "text/plain; version=0.0.4"};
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

// What needs a restart may well be too stuck to end when it is asked.
void restart(Agent& agent, Body body) {
  std::vector<os::Process> processes;
  for (const std::string& name : decode<Strings>(body)) {
    if (agent.status().find(name) == nullptr) continue;
    if (auto process = supervisor::recorded_process(layout::kProcesses, name)) processes.push_back(std::move(*process));
  }
  for (const os::Process& process : processes) process.signal(SIGTERM);
  const Deadline grace = 3s;
  for (const os::Process& process : processes) {
    if (!process.ended_within(grace.remaining())) process.signal(SIGKILL);
    if (!process.ended_within(5s)) throw Error(ErrorKind::failed, "process {} cannot be killed", process.pid());
  }
}

void upload(Agent&, Body body) {
  const protocol::Piece piece = protocol::decode_piece(body);
  receive_piece(piece.name, piece.offset, piece.bytes);
  if (piece.offset + std::ssize(piece.bytes) == piece.file_size) finish_receiving(piece.name);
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
  return Answer(enrolment().value(), controller(agent)->config(), decode<roster::Request>(body));
}

http::Response own_program(Agent& agent, Body body) {
  at_join_desk<join_kit>(agent, body);
  return http::file_response("/proc/self/exe");
}

const std::vector<Handler> kHandlers = {
    {protocol::kStatus, [](Agent& agent, Body) { return encode(agent.status()); }},
    {protocol::kState, [](Agent& agent, Body) { return encode(agent.state()); }},
    {protocol::kEtcd, [](Agent& agent, Body) { return encode(etcd_view(configured(agent)->config())); }},
    {protocol::kDns, silently<ask_dns>},
    {protocol::kProbe, [](Agent& agent, Body) { return encode(configured(agent)->probe().fresh()); }},
    {protocol::kDoomedApis, [](Agent& agent, Body) { return encode(doomed_apis(controller(agent)->config())); }},
    {protocol::kHealth, silently<ask_health>},
    {protocol::kRehearse, silently<rehearse_config>},
    {protocol::kLoadImage, silently<load_image>},
    {protocol::kFence, [](Agent&, Body body) { return encode(raise_fence(decode<Fence>(body))); }},
    {protocol::kLacking, [](Agent&, Body body) { return encode(lacking(decode<StringMap>(body))); }},
    {protocol::kUpload, silently<upload>},
    {protocol::kDownload,
     [](Agent&, Body body) { return http::file_response(staged_file(decode<StringMap>(body)["asset"])); }},
    {protocol::kRun, run_command},
    {protocol::kJoined, [](Agent& agent, Body) { return encode(joined_nodes(controller(agent)->config())); }},
    {protocol::kJoinKit, at_join_desk<join_kit>},
    {protocol::kJoinProgram, own_program},
    {protocol::kJoinAsset,
     [](Agent& agent, Body body) { return http::file_response(at_join_desk<join_asset>(agent, body)); }},
    {protocol::kJoin, [](Agent& agent, Body body) { return encode(at_join_desk<admit>(agent, body)); }},
    {protocol::kPutConfig, configure},
    {protocol::kKeepConfig, silently<keep>},
    {protocol::kRevertConfig, silently<revert>},
    {protocol::kRestart, silently<restart>},
    {protocol::kUpgrade, silently<upgrade>},
    {protocol::kBootstrap, bootstrap_etcd},
    {protocol::kChangeEtcd, silently<change_members>},
    {protocol::kVitals, [](Agent& agent, Body) { return encode(configured(agent)->vitals()); }},
    {protocol::kMetrics, metrics},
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

http::Response answer(Agent& agent, const Handler& handler, const http::Request& request) {
  const protocol::Route& route = handler.route;
  if (!protocol::may_call(route, request.peer_groups))
    throw Error(ErrorKind::denied, "{} {} needs an operator's certificate", route.method, route.path);
  if (route.caller != protocol::Caller::writer) return handler.run(agent, request.body);
  return {200, behind_fence(protocol::fence_in(request.target), [&] { return handler.run(agent, request.body).body; })};
}

http::Response handle(Agent& agent, const http::Request& request) {
  for (const std::vector<Handler>* handlers : {&kHandlers, &backup_handlers()}) {
    for (const Handler& handler : *handlers) {
      if (request.method != handler.route.method || split(request.target, '?').front() != handler.route.path) continue;
      try {
        return answer(agent, handler, request);
      } catch (const std::exception& error) {
        return protocol::error_response(error);
      }
    }
  }
  return {404, encode(StringMap{{"error", protocol::kNoSuchRoute}})};
}

}  // namespace

http::Service service_of(Agent& agent) {
  const auto tls = [] {
    const std::string pem = os::read_file(layout::certificate("agent"));
    return http::TlsContext::server({enrolment().value().operators_authority, pem, Secret(pem)});
  };
  return {tls, [&agent](const http::Request& request) { return handle(agent, request); }};
}

}  // namespace slipway::agent
