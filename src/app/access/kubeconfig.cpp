#include "app/access/kubeconfig.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "adapters/os/user.h"
#include "adapters/pki/certificates.h"
#include "app/access/issued.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"

namespace slipway::app {
namespace {

const Strings kLists = {"clusters", "users", "contexts"};

os::Path default_file() {
  for (const std::string& entry : split(os::environment("KUBECONFIG"), ':')) {
    if (!entry.empty()) return std::filesystem::absolute(entry);
  }
  return os::invoking_home() / ".kube/config";
}

// kubectl's own convention: whoever makes FILE.lock may write FILE.
class EditLock {
 public:
  explicit EditLock(const os::Path& file) : path_(file.native() + ".lock") {
    const auto take = [&] {
      const os::Fd made(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
      if (!made && errno != EEXIST) throw_errno("make", path_.native());
      return static_cast<bool>(made);
    };
    if (!poll_until(5s, take)) {
      throw Error(ErrorKind::failed, "{} is in the way", path_.native()).next("delete it if no kubectl is running");
    }
  }
  EditLock(const EditLock&) = delete;
  ~EditLock() { ::unlink(path_.c_str()); }

 private:
  os::Path path_;
};

// `change` returns whether there is anything to write. A file that cannot be understood is left as it is.
void edit(const os::Path& named, const std::function<bool(Json&)>& change) {
  const os::AsInvokingUser user;
  os::make_directories(named.parent_path(), 0700);
  const EditLock lock(named);
  const os::Path file = std::filesystem::weakly_canonical(named);
  const std::string text = os::read_file_if_present(file).value_or("");
  const std::vector<Json> documents = with_context(file.native(), [&] { return parse_yaml(text); });
  Json config = documents.empty() ? Json{{"apiVersion", "v1"}, {"kind", "Config"}} : documents.front();
  bool understood = documents.size() <= 1 && config.is_object();
  for (const std::string& list : kLists) understood = understood && (config[list].is_null() || config[list].is_array());
  if (!understood) throw Error(ErrorKind::invalid, "{} is not a kubeconfig", file.native());
  if (change(config)) os::write_file(file, to_yaml(config), 0600);
}

void drop_entries(Json& config, const std::string& name) {
  for (const std::string& list : kLists) {
    Json kept = Json::array();
    for (const Json& entry : config[list]) {
      if (dig_text(entry, "/name") != name) kept.push_back(entry);
    }
    config[list] = kept;
  }
}

// The authorities in the cluster's entry, unless it is missing or has since become another cluster's.
std::optional<std::string> own_bundle(const Json& config, const Cluster& cluster) {
  for (const Json& entry : dig(config, "/clusters")) {
    if (dig_text(entry, "/name") != context_name(cluster.name)) continue;
    std::string bundle;
    try {
      bundle = from_base64(dig_text(entry, "/cluster/certificate-authority-data"));
    } catch (const Error&) {
      return std::nullopt;
    }
    const auto is_in_it = [&](const std::string& certificate) { return contains(bundle, certificate); };
    if (std::ranges::any_of(certificates_in(cluster.authorities.at(authority::kKubernetes)), is_in_it)) return bundle;
  }
  return std::nullopt;
}

// Returns whether the entry changed. A server that the user has pointed away from loopback stays.
bool follow_api_port(Json& config, const Json& ours) {
  const std::string server = dig_text(ours, "/cluster/server");
  const std::string host = server.substr(0, server.rfind(':') + 1);
  for (Json& entry : config["clusters"]) {
    const std::string old = dig_text(entry, "/cluster/server");
    if (dig(entry, "/name") != dig(ours, "/name") || old == server || !old.starts_with(host)) continue;
    entry["cluster"]["server"] = server;
    return true;
  }
  return false;
}

// `address` is empty for the cluster's own.
Json kubeconfig_for(Workspace& workspace, const std::string& user, const Strings& groups, Duration lifetime,
                    const std::string& address = "") {
  const Cluster cluster = workspace.cluster();
  const ClusterKeys keys = workspace.keys();
  const KeyPair client = pki::new_client(keys.authorities.at(authority::kKubernetes), user, groups, lifetime);
  site_of(cluster);
  const std::string server = address.empty() ? api_url(workspace.spec(), cluster) : address;
  const std::string name = context_name(cluster.name);
  const auto only = [&](const char* kind, const Json& value) { return Json::array({{{"name", name}, {kind, value}}}); };
  return {{"apiVersion", "v1"},
          {"kind", "Config"},
          {"clusters",
           only("cluster", {{"server", server},
                            {"certificate-authority-data", to_base64(bundles_of(keys).at(authority::kKubernetes))}})},
          {"users", only("user", {{"client-certificate-data", to_base64(client.certificate)},
                                  {"client-key-data", to_base64(client.key.reveal())}})},
          {"contexts", only("context", {{"cluster", name}, {"user", name}})},
          {"current-context", name}};
}

Issued issued_for(Workspace& workspace, const Grant& grant) {
  site_of(workspace.cluster());
  Issued issued = new_issued(workspace, grant.user, grant.groups, grant.lifetime);
  issued.by = grant.by.empty() ? os::invoking_identity() : grant.by;
  issued.token = grant.token;
  return issued;
}

// A context keeps its id and its binding for as long as it is in that file. `fallback` is for one with no record.
Issued issued_for_context(Workspace& workspace, const std::string& file, const Grant& fallback) {
  Issued issued = issued_for(workspace, fallback);
  issued.file = file;
  for (const Issued& earlier : recorded_kubeconfigs(workspace)) {
    if (earlier.file != file || earlier.cluster_id != issued.cluster_id) continue;
    issued.id = earlier.id;
    issued.groups = earlier.groups;
    issued.revoked = earlier.revoked;
  }
  return issued;
}

}  // namespace

std::string context_name(const std::string& cluster) { return "slipway-" + cluster; }

Json issue_kubeconfig(Workspace& workspace, const Grant& grant) {
  const Issued issued = issued_for(workspace, grant);
  Json config = kubeconfig_for(workspace, issued.user, issued.groups, grant.lifetime);
  record_issued(workspace, issued);
  return config;
}

std::string issue_certificate(Workspace& workspace, const Grant& grant, const std::string& request) {
  const Issued issued = issued_for(workspace, grant);
  std::string certificate =
      pki::issue(workspace.keys().authorities.at(authority::kKubernetes),
                 {.common_name = issued.user, .groups = issued.groups, .client = true, .lifetime = grant.lifetime},
                 with_context("csr", [&] { return pki::key_of_request(request); }));
  record_issued(workspace, issued);
  return certificate;
}

os::Path add_context(Workspace& workspace) {
  os::Path file = default_file();
  Issued issued = issued_for_context(workspace, file, {});
  if (!issued.revoked.empty() || !issued.is_revocable()) issued = issued_for(workspace, {});
  issued.file = file;
  const Json ours = kubeconfig_for(workspace, issued.user, issued.groups, Grant().lifetime);
  record_issued(workspace, issued);
  // Recorded first, so that `destroy` finds it whatever happens next.
  if (Cluster cluster = workspace.cluster(); !is_one_of(file.native(), cluster.kubeconfigs)) {
    cluster.kubeconfigs.push_back(file);
    workspace.store.save(cluster);
  }
  edit(file, [&](Json& config) {
    drop_entries(config, context_name(workspace.name));
    for (const std::string& list : kLists) config[list].push_back(ours[list][0]);
    config["current-context"] = ours["current-context"];
    return true;
  });
  return file;
}

void renew_contexts(Workspace& workspace) {
  const Cluster cluster = workspace.cluster();
  const std::string& bundle = cluster.authorities.at(authority::kKubernetes);
  for (const std::string& file : cluster.kubeconfigs) {
    if (!os::exists(file)) continue;
    // The API may be down, so one from an earlier release cannot be given a binding now.
    const Issued issued = issued_for_context(workspace, file, {.groups = Strings{group::kAdmins}});
    if (!issued.revoked.empty()) continue;
    const Json ours = kubeconfig_for(workspace, issued.user, issued.groups, Grant().lifetime);
    edit(file, [&](Json& config) {
      const std::optional<std::string> own = own_bundle(config, cluster);
      if (!own) return false;
      if (own == bundle) return follow_api_port(config, ours["clusters"][0]);
      record_renewal(workspace, issued);
      for (const char* list : {"clusters", "users"}) {
        for (Json& entry : config[list]) {
          if (dig_text(entry, "/name") == context_name(cluster.name)) entry = ours[list][0];
        }
      }
      return true;
    });
  }
}

void remove_contexts(const Cluster& cluster) {
  const std::string name = context_name(cluster.name);
  for (const std::string& file : cluster.kubeconfigs) {
    if (!os::exists(file)) continue;
    edit(file, [&](Json& config) {
      const auto is_named = [&](const Json& entry) { return dig_text(entry, "/name") == name; };
      if (std::ranges::any_of(config["clusters"], is_named) && !own_bundle(config, cluster)) return false;
      drop_entries(config, name);
      if (dig_text(config, "/current-context") == name) config["current-context"] = "";
      return true;
    });
  }
}

LentAccess::LentAccess(Workspace& workspace, const std::string& user, Duration lifetime)
    : kubeconfig_(workspace.is_existing() ? workspace.elsewhere().kubeconfig() : "") {
  if (!kubeconfig_.empty()) return;
  kubeconfig_ = folder_.path() / "kubeconfig";
  const Json config = kubeconfig_for(workspace, user, {group::kAdmins}, lifetime, tunnel_.emplace(workspace).url());
  os::write_file(kubeconfig_, compact(config), 0600, os::Durable::no);
}

Kubectl::Kubectl(Workspace& workspace, const Strings& groups)
    : tunnel_(workspace),
      program_(workspace.assets.program(workspace.spec(), workspace.cluster().assets.value(), "kubectl")),
      kubeconfig_(os::memory_file(compact(kubeconfig_for(workspace, "admin", groups, 24h, tunnel_.url())))) {}

os::Output Kubectl::run(const Strings& arguments, const Deadline& deadline) const {
  os::Command command{{program_}, {{"KUBECONFIG", "/proc/self/fd/3"}}, {}, {-1, -1, -1, kubeconfig_.get()}};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  return os::run(command, deadline);
}

int Kubectl::hand_over(const Strings& arguments) const {
  if (tunnel_.is_tunnel()) {
    // kubectl keeps what it discovers by the server's port, which here is never the same.
    const os::TempDir cache;
    os::Command command{{program_},
                        {{"KUBECONFIG", "/proc/self/fd/3"}, {"KUBECACHEDIR", cache.path()}},
                        {},
                        {0, 1, 2, kubeconfig_.get()}};
    command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
    const pid_t child = os::spawn(command);
    // Ctrl-C is kubectl's to act on, and it may need the tunnel for that.
    ::signal(SIGINT, SIG_IGN);
    return os::wait_for_exit(child);
  }
  ::fcntl(kubeconfig_.get(), F_SETFD, 0);
  ::setenv("KUBECONFIG", fmt::format("/proc/self/fd/{}", kubeconfig_.get()).c_str(), 1);
  ::signal(SIGPIPE, SIG_DFL);
  std::vector<const char*> argv = {"kubectl"};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  argv.push_back(nullptr);
  ::execv(program_.c_str(), const_cast<char* const*>(argv.data()));
  throw_errno("run", program_.native());
}

}  // namespace slipway::app
