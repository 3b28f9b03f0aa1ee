#include "app/workspace/existing.h"

#include <sys/socket.h>

#include <csignal>

#include "adapters/os/socket.h"
#include "adapters/os/user.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::app {
namespace {

std::string own_files(const ExistingProviderSpec& spec) {
  std::string file = spec.kubeconfig;
  if (file.empty() && !os::environment("KUBECONFIG").empty()) return os::environment("KUBECONFIG");
  if (file.empty()) file = "~/.kube/config";
  if (file.starts_with("~/")) file = os::invoking_home() / file.substr(2);
  if (!os::exists(file)) throw Error(ErrorKind::invalid, "the kubeconfig {} does not exist", file);
  if (contains(file, ":")) throw Error(ErrorKind::invalid, "kubectl cannot take {}, for the colon in its path", file);
  return file;
}

}  // namespace

ExistingCluster::ExistingCluster(const ExistingProviderSpec& spec, os::Path kubectl)
    : kubectl_(std::move(kubectl)),
      kubeconfig_(own_files(spec)),
      client_([this](const Deadline&) { return os::connect_unix(folder_.path() / "socket", SOCK_STREAM); },
              [] { return http::Credentials{}; }) {
  // Settled once, since the operator may choose another in the meantime.
  const std::string context =
      spec.context.empty() ? std::string(trim(ask({"config", "current-context"}))) : spec.context;
  const os::Path choice = folder_.path() / "context";
  os::write_file(choice, compact({{"apiVersion", "v1"}, {"kind", "Config"}, {"current-context", context}}), 0600,
                 os::Durable::no);
  kubeconfig_ = choice.native() + ":" + kubeconfig_;
  with_context("context " + context, [&] {
    identity_.api = ask({"config", "view", "--minify", "--output=jsonpath={.clusters[0].cluster.server}"});
    identity_.uid = dig_text(parse_json(ask({"get", "--raw=/api/v1/namespaces/kube-system"})), "/metadata/uid");
  });
  proxy_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  const bool listens = poll_until(1min, [&] {
    try {
      return static_cast<bool>(os::connect_unix(folder_.path() / "socket", SOCK_STREAM));
    } catch (const Error&) {
      return false;
    }
  });
  if (!listens) throw Error(ErrorKind::failed, "kubectl proxy did not start in {}", folder_.path().native());
}

os::Command ExistingCluster::command(const Strings& arguments) const {
  os::Command command{{kubectl_}, {{"KUBECONFIG", kubeconfig_}}};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  return command;
}

std::string ExistingCluster::ask(const Strings& arguments) const {
  const os::Output output = os::run(command(arguments), 2min);
  if (output.code == 0) return output.out;
  throw Error(ErrorKind::failed, "kubectl says: {}", join(words(output.err), " "))
      .next("spec.provider.existing says which kubeconfig and context to use");
}

void ExistingCluster::serve(const std::stop_token& stop) const {
  // Its own session lets it outlast a first Ctrl-C. By default it refuses any path that has "exec" in the wrong place.
  os::Command proxy = command({"proxy", "--unix-socket=" + (folder_.path() / "socket").native(), "--reject-paths=^$"});
  proxy.own_session = true;
  proxy.death_signal = SIGKILL;
  try {
    const pid_t child = os::spawn(proxy);
    os::wait_readable({}, {24h * 365, stop});
    ::kill(child, SIGKILL);
    os::wait_for_exit(child);
  } catch (const Error&) {
    // The constructor misses its socket.
  }
}

// Such as v1.33.5-gke.1080000.
Version ExistingCluster::version() {
  const std::string text = dig_text(client_.get("/version"), "/gitVersion");
  if (const auto version = Version::find(text)) return *version;
  throw Error(ErrorKind::failed, "the cluster gives its version as \"{}\"", text);
}

int ExistingCluster::hand_over(const Strings& arguments) const {
  os::Command own = command(arguments);
  own.fds = {0, 1, 2};
  const pid_t child = os::spawn(own);
  ::signal(SIGINT, SIG_IGN);
  return os::wait_for_exit(child);
}

}  // namespace slipway::app
