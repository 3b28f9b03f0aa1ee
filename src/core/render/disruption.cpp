#include "core/render/disruption.h"

#include <algorithm>
#include <array>

#include "base/json.h"
#include "base/toml.h"
#include "base/yaml.h"
#include "core/model/layout.h"

namespace slipway::render {
namespace {

struct KubeletSetting {
  std::string_view field;  // in its config file; empty if it has none
  const char* flag;        // which overrides that
  const char* unset = "";
};

// A kubelet whose checkpoint disagrees with these does not start, and says to drain the node and delete the file.
constexpr KubeletSetting kCpuPolicy{"/cpuManagerPolicy", "cpu-manager-policy", "none"};
constexpr auto kOfStaticCpuPolicy = std::to_array<KubeletSetting>({
    {"/cpuManagerPolicyOptions", "cpu-manager-policy-options"},
    {"/reservedSystemCPUs", "reserved-cpus"},
    {"/kubeReserved/cpu", "kube-reserved"},
    {"/systemReserved/cpu", "system-reserved"},
});
constexpr KubeletSetting kMemoryPolicy{"/memoryManagerPolicy", "memory-manager-policy", "None"};
constexpr auto kOfStaticMemoryPolicy = std::to_array<KubeletSetting>({{"/reservedMemory", "reserved-memory"}});

// A kubelet that starts with less room ends the pods that no longer fit. A node's first reservation is made only once
// its pods are known to fit.
constexpr auto kReservations = std::to_array<KubeletSetting>({
    {"/kubeReserved", "kube-reserved"},
    {"/systemReserved", "system-reserved"},
});

// Running pods would keep the old value, or lose their volumes.
constexpr auto kNeedDrain = std::to_array<KubeletSetting>({
    {"/clusterDNS", "cluster-dns"},
    {"/resolvConf", "resolv-conf"},
    {"/enableControllerAttachDetach", "enable-controller-attach-detach", "true"},
    {"/topologyManagerPolicy", "topology-manager-policy", "none"},
    {"/topologyManagerScope", "topology-manager-scope", "container"},
    {"/topologyManagerPolicyOptions", "topology-manager-policy-options"},
    {"/userNamespaces/idsPerPod", "", "65536"},
});

// Every container, a DaemonSet's too, has to leave the old cgroups or the old runtime, and only a reboot sees to that.
constexpr auto kNeedReboot = std::to_array<KubeletSetting>({
    {"/cgroupDriver", "cgroup-driver", "cgroupfs"},
    {"/cgroupRoot", "cgroup-root"},
    {"/cgroupsPerQOS", "cgroups-per-qos", "true"},
    {"/kubeletCgroups", "kubelet-cgroups"},
    {"/systemCgroups", "system-cgroups"},
    {"/kubeReservedCgroup", "kube-reserved-cgroup"},
    {"/systemReservedCgroup", "system-reserved-cgroup"},
    {"/qosReserved", "qos-reserved"},
    {"/containerRuntimeEndpoint", "container-runtime-endpoint"},
});
constexpr KubeletSetting kRootDirectory{"", "root-dir", "/var/lib/kubelet"};

std::string_view content_of(const NodeConfig& config, const std::string& name) {
  const auto file = std::ranges::find(config.files, layout::config_file(name), &NodeFile::path);
  return file == config.files.end() ? std::string_view() : file->content;
}

class KubeletSettings {
 public:
  explicit KubeletSettings(const NodeConfig& config)
      : argv_(config.find(component::kKubelet)->argv), file_(parse_yaml(content_of(config, "kubelet.yaml")).at(0)) {}

  std::string operator[](const KubeletSetting& setting) const {
    const std::string prefix = std::string("--") + setting.flag + "=";
    Strings values;
    for (const std::string& word : argv_) {
      if (word.starts_with(prefix)) values.push_back(word.substr(prefix.size()));
    }
    if (!values.empty()) return join(values, ",");
    if (setting.field.empty()) return setting.unset;
    const Json& value = dig(file_, setting.field);
    const std::string text = value.is_string() ? value.get<std::string>() : value.empty() ? "" : compact(value);
    return text.empty() ? setting.unset : text;
  }

 private:
  Strings argv_;
  Json file_;
};

// Where containerd keeps its containers, and in which cgroups it runs them.
Json runtime_layout(const NodeConfig& config) {
  const Json all = parse_json(toml_as_json(content_of(config, "containerd.toml")));
  const Json& cri = dig(all, "/plugins/io.containerd.grpc.v1.cri/containerd");
  const auto text_or = [](const std::string& text, const std::string& unset) { return text.empty() ? unset : text; };
  return Json::array({dig_text(all, "/root"), text_or(dig_text(all, "/state"), "/run/containerd"),
                      text_or(dig_text(cri, "/snapshotter"), "overlayfs"),
                      dig(cri, "/runtimes/runc/options/SystemdCgroup") == true});
}

}  // namespace

Disruption disruption(const NodeConfig& from, const NodeConfig& to) {
  using component::kKubelet;
  if (from.find(kKubelet) == nullptr || to.find(kKubelet) == nullptr) return {};
  const auto is_same_file = [&](const std::string& name) { return content_of(from, name) == content_of(to, name); };
  Disruption needs;
  needs.reboots = !is_same_file("containerd.toml") && runtime_layout(from) != runtime_layout(to);
  needs.drains = needs.reboots;
  if (is_same_file("kubelet.yaml") && from.find(kKubelet)->argv == to.find(kKubelet)->argv) return needs;

  const KubeletSettings before(from);
  const KubeletSettings after(to);
  const auto differs = [&](const KubeletSetting& setting) { return before[setting] != after[setting]; };
  const auto is_outdated = [&](const KubeletSetting& policy, const auto& of_static_policy) {
    return differs(policy) || (after[policy] != policy.unset && std::ranges::any_of(of_static_policy, differs));
  };
  const Strings files = kubelet_checkpoints(to);
  if (is_outdated(kCpuPolicy, kOfStaticCpuPolicy)) needs.checkpoints.push_back(files.front());
  if (is_outdated(kMemoryPolicy, kOfStaticMemoryPolicy)) needs.checkpoints.push_back(files.back());
  needs.reboots = needs.reboots || differs(kRootDirectory) || std::ranges::any_of(kNeedReboot, differs);
  needs.drains = needs.reboots || !needs.checkpoints.empty() || std::ranges::any_of(kNeedDrain, differs) ||
                 (has_reservation(from) && std::ranges::any_of(kReservations, differs));
  return needs;
}

bool has_reservation(const NodeConfig& config) {
  if (config.find(component::kKubelet) == nullptr) return false;
  const KubeletSettings settings(config);
  return std::ranges::any_of(kReservations, [&](const KubeletSetting& setting) { return !settings[setting].empty(); });
}

Strings kubelet_checkpoints(const NodeConfig& config) {
  const std::string root = KubeletSettings(config)[kRootDirectory];
  return {root + "/cpu_manager_state", root + "/memory_manager_state"};
}

}  // namespace slipway::render
