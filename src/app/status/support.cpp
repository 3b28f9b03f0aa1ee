#include "app/status/support.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "adapters/assets/tar.h"
#include "adapters/os/user.h"
#include "app/access/kubeconfig.h"
#include "base/error.h"
#include "base/json.h"
#include "base/parallel.h"
#include "base/redact.h"
#include "base/yaml.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "core/spec/dump.h"
#include "core/spec/withheld.h"

namespace slipway::app {
namespace {

constexpr size_t kLogTail = size_t{1} << 20;

constexpr const char* kDescribeHost =
    "uname -a; cat /etc/os-release; uptime; free -m; df -h /var/lib; ip address; ip route; ip -6 route; "
    "cat /etc/resolv.conf; nft list ruleset | head -n 2000; true";

std::string omitted(const std::string& text) { return fmt::format("({} bytes left out)", text.size()); }

// The files that Slipway writes from harmless fields alone.
bool is_harmless(const NodeFile& file) {
  return file.path == layout::config_file("admission.yaml") ||
         file.path == layout::config_file("kubelet.d/taints.conf");
}

// Leaves out each flag's value and each file that may have something of the spec's free-form parts.
void omit_free_form(NodeConfig& config, const std::vector<Spec>& specs) {
  std::set<std::string> own_flags;
  bool has_own_config = false;
  for (const Spec& spec : specs) {
    std::vector<Tuning> tunings = {{spec.etcd.extra_args}, spec.api_server, spec.controller_manager,
                                   spec.scheduler,         spec.kubelet,    spec.kube_proxy};
    for (const NodeGroup& group : spec.node_groups) tunings.push_back(group.kubelet);
    for (const Tuning& tuning : tunings) {
      for (const auto& [name, values] : tuning.extra_args) own_flags.insert("--" + name);
      has_own_config |= tuning.config != FreeForm{};
    }
    has_own_config |= !spec.containerd.config.empty();
  }
  for (Component& component : config.components) {
    for (std::string& argument : component.argv) {
      const std::string flag = argument.substr(0, argument.find('='));
      if (own_flags.contains(flag)) argument = flag + "=" + spec::kWithheld;
    }
  }
  const Strings of_components = words("kubelet.yaml kube-proxy.yaml kube-scheduler.yaml containerd.toml");
  for (NodeFile& file : config.files) {
    const bool is_plain = !has_own_config && std::ranges::any_of(of_components, [&](const std::string& name) {
      return file.path == layout::config_file(name);
    });
    if (!is_plain && !is_harmless(file)) file.content = omitted(file.content);
  }
}

std::string describe_node(NodeState state, const std::vector<Spec>& specs) {
  for (std::optional<NodeConfig>* config : {&state.config, &state.previous}) {
    if (*config) omit_free_form(**config, specs);
  }
  return to_yaml(parse_json(encode(state)));
}

// A node's log, and the config that it had before its last change, may be from any of them.
std::vector<Spec> all_specs(Workspace& workspace) {
  std::vector<Spec> specs;
  const Cluster cluster = workspace.cluster();
  for (const Revision& entry : cluster.history) {
    if (workspace.store.has_spec(entry.number)) specs.push_back(workspace.store.spec(entry.number));
  }
  return specs;
}

Strings secrets_of(Workspace& workspace, const std::vector<Spec>& specs) {
  const ClusterKeys keys = workspace.keys();
  Strings known = words(backup_keys_of(keys).reveal());
  known.push_back(keys.encryption_key.reveal());
  for (const EncryptionKey& key : keys.encryption) known.push_back(key.secret.reveal());
  std::set<std::string> seen;
  for (const Spec& spec : specs) {
    for (const std::string& line : spec::withheld_lines(spec)) {
      if (seen.insert(line).second) known.push_back(line);
    }
  }
  for (const auto& [name, stamp] : workspace.store.secret_stamps()) {
    const std::string value = workspace.store.secret(name).reveal();
    known.push_back(value);
    if (const size_t colon = value.find(':'); colon != std::string::npos) known.push_back(value.substr(colon + 1));
  }
  return known;
}

class Bundle {
 public:
  Bundle(Workspace& workspace, const assets::Sink& sink)
      : workspace_(workspace), specs_(all_specs(workspace)), secrets_(secrets_of(workspace, specs_)), tar_(sink) {}

  // Returns whether it could be had.
  bool add(const std::string& name, const std::function<std::string()>& make) {
    std::string text;
    std::string failure;
    try {
      text = redact(make(), secrets_);
    } catch (const Error& error) {
      failure = redact(name + ": " + error.what(), secrets_);
    }
    const std::scoped_lock lock(mutex_);
    if (!failure.empty()) missing_.push_back(failure);
    if (!text.empty()) tar_.add(workspace_.name + "/" + name, text);
    return failure.empty();
  }

  void add_node(const RosterEntry& node, ports::Agents& agents) {
    workspace_.progress.update(node.name, "collecting");
    Provider& machines = workspace_.machines();
    const std::string folder = "nodes/" + node.name + "/";
    add(folder + "agent.yaml", [&] { return describe_node(agents.state(node), specs_); });
    const bool is_reachable = add(folder + "host.txt", [&] {
      return machines.run(node.name, {"sh", "-c", kDescribeHost}, 1min);
    });
    if (workspace_.on_hosts()) {
      if (!is_reachable) return;
      add(folder + "agent.log", [&] {
        return machines.run(node.name, words("journalctl --unit=slipway-agent --output=cat --lines=5000"), 1min);
      });
    }
    // Not the audit log, which tells who did what.
    for (const std::string& name : words("agent haproxy containerd kubelet kube-proxy etcd kube-apiserver "
                                         "kube-controller-manager kube-scheduler keepalived")) {
      add(folder + name + ".log", [&] {
        std::string log;
        machines.read(node.name, layout::log_file(name), [&](std::string_view piece) { log += piece; });
        return log.size() > kLogTail ? log.substr(log.find('\n', log.size() - kLogTail) + 1) : log;
      });
    }
    workspace_.progress.update(node.name, "checked");
  }

  void add_objects() {
    std::optional<Kubectl> kubectl;
    for (const std::string& kind : words("nodes pods events")) {
      const bool worked = add("kubernetes/" + kind + ".txt", [&] {
        if (!kubectl) kubectl.emplace(workspace_, kOwnUse);
        const os::Output output =
            kubectl->run({"get", kind, "--all-namespaces", "--output=wide", "--request-timeout=20s"}, 1min);
        if (output.code != 0) throw Error(ErrorKind::failed, "{}", last_line(output.err));
        return output.out;
      });
      if (!worked) return;
    }
  }

  Strings finish() {
    if (!missing_.empty()) tar_.add(workspace_.name + "/missing.txt", join(missing_, "\n") + "\n");
    tar_.finish();
    return missing_;
  }

 private:
  Workspace& workspace_;
  const std::vector<Spec> specs_;
  const Strings secrets_;
  std::mutex mutex_;
  assets::TarWriter tar_;
  Strings missing_;
};

os::Fd create(const os::Path& file) {
  const os::AsInvokingUser user;
  if (os::exists(file))
    throw Error(ErrorKind::invalid, "{} exists, and is not overwritten", file.native())
        .next("name another file with --to");
  return os::open_file(file, O_WRONLY | O_CREAT | O_EXCL);
}

}  // namespace

Strings write_support_bundle(Workspace& workspace, const std::function<std::string()>& status, const os::Path& file) {
  workspace.use_keys();
  workspace.joined();
  const Cluster cluster = workspace.cluster();
  os::Fd out;
  Bundle bundle(workspace, [&](std::string_view bytes) { os::write_all(out.get(), bytes, file.native()); });
  out = create(file);
  bundle.add("version.txt", [] { return fmt::format("slipway {}\n", slipway_version()); });
  bundle.add("status.json", status);
  bundle.add("record.json", [&] {
    Cluster shown = cluster;
    // They have the Corefile.
    shown.manifests = shown.manifests_tried = {};
    return pretty(parse_json(encode(shown)));
  });
  bundle.add("spec.yaml", [&] { return to_yaml(spec::to_json(spec::withheld(workspace.spec()))); });
  const auto agents = workspace.agents(cluster);
  parallel_for(
      cluster.roster.size(), [&](size_t i) { bundle.add_node(cluster.roster[i], *agents); }, 8);
  bundle.add_objects();
  return bundle.finish();
}

}  // namespace slipway::app
