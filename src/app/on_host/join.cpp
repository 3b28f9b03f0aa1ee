#include "app/on_host/join.h"

#include <sys/stat.h>

#include "adapters/kube/client.h"
#include "adapters/os/process.h"
#include "adapters/os/user.h"
#include "adapters/pki/keys.h"
#include "adapters/protocol/api.h"
#include "base/error.h"
#include "base/json.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "core/render/node.h"
#include "core/render/outside.h"
#include "core/spec/dump.h"
#include "node/agent/config_files.h"
#include "node/agent/identity.h"
#include "node/agent/images.h"
#include "node/agent/staging.h"
#include "node/host/inspect.h"
#include "node/host/install.h"

namespace slipway::app {
namespace {

class Joining {
 public:
  Joining(const JoinRequest& wanted, ports::Progress& progress)
      : wanted_(wanted),
        progress_(progress),
        request_{wanted.token.id, wanted.token.secret, wanted.role, {wanted.name}} {}

  std::string run() {
    const std::optional<host::Record> earlier = host::record();
    if (earlier && earlier->installed) sign();
    say("asking a controller");
    ask([&](http::Client& client) {
      kit_ = decode<roster::Kit>(protocol::call(client, protocol::kJoinKit, 20s, encode(request_)));
    });
    spec_ = spec::thaw(kit_.spec);
    cluster_ = decode<Cluster>(kit_.cluster);
    request_.machine = earlier ? earlier->machine : inspect();
    install();
    sign();

    // The token is spent last, so that a download which fails costs nothing.
    const NodeConfig config = render_config();
    if (is_worker()) fetch_all(config);
    say("enrolling");
    ask([&](http::Client& client) {
      agent::enrol(decode<Enrolment>(protocol::call(client, protocol::kJoin, 30s, encode(request_))));
    });
    if (is_worker()) start(config);
    say(is_worker() ? "ready" : "running");
    return cluster_.name;
  }

 private:
  bool is_worker() const { return wanted_.role == Role::worker; }
  bool is_carried() const { return !cluster_.assets->host_files.empty(); }
  void say(const std::string& activity) const { progress_.update(wanted_.name, activity); }

  void sign() {
    request_.public_key = pki::public_key(agent::node_key());
    request_.signature = pki::sign(agent::node_key(), request_.signed_text());
  }

  // Each controller in turn, for as long as the failures are of a kind that passes.
  void ask(const std::function<void(http::Client&)>& call) {
    std::string failure;
    const auto attempt = [&] {
      try {
        http::Client client(http::server_at({controllers_.front(), kAgentPort}, {wanted_.token.authority}));
        call(client);
        return true;
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::denied)
          throw Error(ErrorKind::invalid, "{}", error.what()).next("`slipway token create` makes another");
        if (error.kind() == ErrorKind::failed || error.kind() == ErrorKind::invalid) throw;
        failure = error.what();
        std::ranges::rotate(controllers_, controllers_.begin() + 1);
        return false;
      }
    };
    if (!poll_until(std::min<Duration>(wanted_.patience, 1min), attempt))
      throw Error(ErrorKind::failed, "no controller of the token's cluster answers: {}", failure)
          .next(fmt::format("this host must reach them on TCP port {}", kAgentPort));
  }

  Machine inspect() const {
    say("checking this host");
    host::Needs needs = host::needs_of(spec_, spec_.node_groups.at(0), wanted_.name, is_carried());
    needs.addresses = wanted_.addresses;
    if (!needs.mtu) needs.mtu = cluster_.site.value().mtu;
    if (const auto source = host::source_towards(controllers_.front())) needs.hints = {*source};
    host::Report report = host::Inspection(needs).report();
    for (const std::string& warning : report.warnings) progress_.warn(warning);
    for (const auto& [target, reason] :
         host::unreachable_among({"tcp/" + Endpoint{controllers_.front(), spec_.api.port}.str()}))
      report.problems.push_back(fmt::format("it cannot reach the API at {} ({})", target.substr(4), reason));
    if (!report.problems.empty())
      throw Error(ErrorKind::invalid, "{0}: {1}", wanted_.name, join(report.problems, "\n" + wanted_.name + ": "));
    say(host::summary_of(report));
    return report.machine;
  }

  void install() const {
    say("installing the agent");
    host::install({{cluster_.id, cluster_.name, request_.machine},
                   host::programs_for(spec_, wanted_.role, is_carried()),
                   kit_.proxy,
                   render::no_proxy(spec_, request_.machine.traits)});
  }

  // As the engine would, so that the next apply finds nothing to restart.
  NodeConfig render_config() const {
    if (!is_worker()) return {};
    const Machine& machine = request_.machine;
    const RosterEntry own{machine.name,
                          node_id(request_.public_key),
                          spec_.node_groups.at(0).name,
                          wanted_.role,
                          machine.addresses,
                          request_.public_key,
                          machine.traits,
                          machine.machine_id,
                          true};
    Cluster cluster = cluster_;
    cluster.roster.resize(std::max<size_t>(cluster.roster.size(), kit_.nodes) + 1);
    return render::node_config(spec_, cluster, own);
  }

  void fetch(const std::string& asset) {
    if (os::exists(agent::staged_path(asset))) return;
    say("fetching " + split(asset, '/').back());
    request_.asset = asset;
    ask([&](http::Client& client) {
      off_t offset = 0;
      agent::receive_piece(asset, 0, "");
      protocol::download(client, protocol::kJoinAsset, encode(request_), [&](std::string_view bytes) {
        agent::receive_piece(asset, std::exchange(offset, offset + std::ssize(bytes)), bytes);
      });
    });
    agent::finish_receiving(asset);
  }

  void fetch_all(const NodeConfig& config) {
    for (const std::string& path : staged_paths(config)) fetch(path.substr(layout::kAssets.size() + 1));
  }

  void start(const NodeConfig& config) {
    // One that an operator has delivered since is the newer.
    if (!agent::saved_config()) agent::save_config({config, kit_.secrets});
    os::run_checked({{"systemctl", "restart", host::kUnit}}, 2min);
    say("waiting to be Ready");
    kube::Client api = kube::node_client(config.api_proxy_port, "kubelet", {});
    std::string awaited;
    const auto is_ready = [&] {
      try {
        const Json node = api.get("/api/v1/nodes/" + wanted_.name);
        for (const Json& condition : dig(node, "/status/conditions")) {
          if (dig_text(condition, "/type") != "Ready") continue;
          awaited = dig_text(condition, "/message");
          return dig_text(condition, "/status") == "True";
        }
      } catch (const Error& error) {
        awaited = error.what();
      }
      return false;
    };
    if (!poll_until(wanted_.patience, is_ready))
      throw Error(ErrorKind::failed, "it has joined, but is not Ready: {}", awaited)
          .next("see `journalctl -u slipway-agent` and " + layout::kLogs);
    for (const Image& image : cluster_.loaded_images) {
      try {
        fetch(image.sha256 + "/image.tar");
        agent::import_image(image.sha256, 30min);
      } catch (const Error& error) {
        progress_.warn(fmt::format("{} was not loaded: {}", image.reference, error.what()));
      }
    }
  }

  const JoinRequest& wanted_;
  ports::Progress& progress_;
  std::vector<IpAddress> controllers_ = wanted_.token.controllers;  // the one to ask comes first
  roster::Request request_;
  roster::Kit kit_;
  Spec spec_;
  Cluster cluster_;
};

}  // namespace

std::string join_cluster(const JoinRequest& request, ports::Progress& progress) {
  os::require_root("joining a cluster");
  ::setenv("PATH", layout::kPath.c_str(), 1);
  ::umask(022);
  return Joining(request, progress).run();
}

std::optional<host::Record> this_host() { return host::record(); }

}  // namespace slipway::app
