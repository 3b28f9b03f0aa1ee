// token create and join.
#include "adapters/os/process.h"
#include "app/access/tokens.h"
#include "app/on_host/join.h"
#include "base/error.h"
#include "base/json.h"
#include "core/model/layout.h"
#include "core/spec/names.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

constexpr Duration kLongestLifetime = 24h * 30;
constexpr size_t kLongestToken = 64 << 10;

std::optional<Role> role_in(const Arguments& arguments) {
  if (!arguments.has("role")) return std::nullopt;
  return arguments.text("role") == "controller" ? Role::controller : Role::worker;
}

void refuse_with(const Arguments& arguments, const Strings& options, const std::string& why) {
  for (const std::string& option : options) {
    if (arguments.has(option)) throw Error(ErrorKind::invalid, "--{} {}", option, why);
  }
}

int create_for_kubelet(const Arguments& arguments, Duration lifetime, Json result) {
  refuse_with(arguments, {"name", "role", "group"}, "cannot go with --kubelet, whose token is for any kubelet");
  const std::string format = arguments.text("format", "token");
  if (!is_one_of(format, {"token", "kubeconfig"}))
    throw Error(ErrorKind::invalid, "with --kubelet, --format is token or kubeconfig");
  Target target(arguments);
  target.workspace.use_keys();
  const app::KubeletToken made =
      app::create_kubelet_token(target.workspace, lifetime, !arguments.has("manual-approval"));
  result.update({{"token", made.token.reveal()}, {"kubeconfig", made.kubeconfig}});
  keep_output_private();
  print_result(arguments, result, format == "token" ? made.token.reveal() + "\n" : made.kubeconfig);
  return 0;
}

int create(const Arguments& arguments) {
  const Duration lifetime = arguments.duration("ttl", 1h);
  if (lifetime > kLongestLifetime)
    throw Error(ErrorKind::invalid, "--ttl is at most {}", format_duration(kLongestLifetime));
  Json result = {{"expires", short_timestamp(WallClock::now() + lifetime)}};
  if (arguments.has("kubelet")) return create_for_kubelet(arguments, lifetime, result);
  refuse_with(arguments, {"manual-approval"}, "goes with --kubelet");
  const std::string format = arguments.text("format", "token");
  if (format == "kubeconfig") throw Error(ErrorKind::invalid, "--format kubeconfig goes with --kubelet");
  if (!arguments.has("name")) throw Error(ErrorKind::invalid, "a token is for one node").next("add --name NAME");
  const app::TokenRequest request{spec::canonical_name("node name", arguments.text("name")), role_in(arguments),
                                  lower(trim(arguments.text("group"))), lifetime};

  Target target(arguments);
  target.workspace.lock("token create");
  const roster::Token token = app::create_token(target.workspace, request);
  target.progress.finish();
  const std::string text = format == "token"        ? token.str() + "\n"
                           : format == "script"     ? app::as_script(token)
                           : format == "cloud-init" ? app::as_cloud_config(token)
                                                    : pretty(app::as_ignition(token));
  const std::string secret = layout::token_secret(token.id);
  print_note(fmt::format("This lets one host join as the {} {}, until {}.\nTo revoke it, delete the Secret {} in {}.\n",
                         role_name(token.role), token.name, dig_text(result, "/expires"), secret, layout::kNamespace));
  result.update(
      {{"name", token.name}, {"role", role_name(token.role)}, {"token", token.str()}, {"secretName", secret}});
  if (format != "token") result["content"] = text;
  keep_output_private();
  print_result(arguments, result, text);
  return 0;
}

std::string token_text(const Arguments& arguments) {
  if (arguments.has("TOKEN")) return arguments.text("TOKEN");
  if (!arguments.has("token-file")) {
    if (std::string given = os::environment("SLIPWAY_TOKEN"); !given.empty()) return given;
    throw Error(ErrorKind::invalid, "there is no token")
        .next("give --token-file FILE, or - for stdin; `slipway token create` makes one");
  }
  const std::string file = arguments.text("token-file");
  try {
    return os::read_file(file == "-" ? "/dev/stdin" : file, kLongestToken);
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "{}", error.what());
  }
}

int join(const Arguments& arguments) {
  const roster::Token token = roster::Token::parse(token_text(arguments));
  app::JoinRequest request{token,
                           spec::canonical_name("node name", arguments.text("name", token.name)),
                           role_in(arguments).value_or(token.role),
                           {},
                           patience(arguments)};
  for (const std::string& typed : arguments.all("address")) {
    const auto address = IpAddress::parse(trim(typed));
    if (!address) throw Error(ErrorKind::invalid, "--address takes an IP address, not \"{}\"", typed);
    request.addresses.push_back(*address);
  }
  ProgressView progress;
  const std::string cluster = app::join_cluster(request, progress);
  progress.finish();
  const bool is_ready = request.role == Role::worker;
  print_result(arguments,
               {{"cluster", cluster}, {"name", request.name}, {"role", role_name(request.role)}, {"ready", is_ready}},
               fmt::format("This host is node {} of cluster {}{}\n", request.name, cluster,
                           is_ready ? ", and is Ready."
                                    : ". The next `slipway apply` adds it to etcd and starts its control plane."));
  return 0;
}

}  // namespace

std::vector<Command> token_commands() {
  const Option role = {.names = "--role", .help = "What it is to be", .choices = {"worker", "controller"}};
  return {{"token", "Let hosts join by themselves"},
          {"token create",
           "Print a token with which one host can join",
           {{"--name", "The node's name"},
            role,
            {"--group", "Its group (default: the only one of its role)"},
            {"--ttl", "How long it is good for (default: 1h)"},
            {.names = "--format",
             .help = "How to print it",
             .choices = {"token", "script", "cloud-init", "ignition", "kubeconfig"}},
            {"--kubelet", "Make a standard bootstrap token, for a kubelet that Slipway does not run", Takes::nothing},
            {"--manual-approval", "With --kubelet: its first certificate waits for `kubectl certificate approve`",
             Takes::nothing}},
           create},
          {"join",
           "Make this host a node, with a token",
           {{"TOKEN", "The token; other users of this host can see it here"},
            {"--token-file", "A file with the token, or - for stdin (default: $SLIPWAY_TOKEN)", Takes::file},
            {"--name", "The node's name, which must be the token's"},
            role,
            {.names = "--address", .help = "The node's address; may be repeated for the other family", .repeats = true},
            timeout_option()},
           join}};
}

}  // namespace slipway::cli
