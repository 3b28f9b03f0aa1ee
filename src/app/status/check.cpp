#include "app/status/check.h"

#include <future>

#include "adapters/os/user.h"
#include "app/access/kubeconfig.h"
#include "app/status/insist.h"
#include "app/status/policy_check.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "base/parallel.h"
#include "core/model/layout.h"
#include "core/render/template.h"

namespace slipway::app {
namespace {

constexpr int kProbePort = 7007;
// Each pod sends to this many of the next ones round the ring: every pair in a small cluster, and a linear cost in a
// large one.
constexpr size_t kPeers = 4;

struct Probe {
  std::string node;
  std::string pod;
  std::vector<IpAddress> addresses;
  std::string obstacle = "it was not made";
};

class Check {
 public:
  explicit Check(Workspace& workspace)
      : workspace_(workspace),
        cluster_(workspace.cluster()),
        spec_(workspace.spec()),
        api_(workspace.api(cluster_)),
        kubectl_(workspace, kOwnUse) {}
  Check(const Check&) = delete;

  ~Check() {
    try {
      if (!reached_) return;
      insist([&] { api_->client().remove(base_ + "/services/" + run_); });
      insist([&] { api_->client().remove(pods()); });
    } catch (const Error& error) {
      workspace_.progress.warn(fmt::format("the probe pods were left behind: {}", error.what()));
    }
  }

  std::vector<CheckResult> run(Duration patience) {
    create();
    std::vector<CheckResult> results = {await_pods(patience)};
    if (!results.front().ok) return results;
    std::future<StringMap> policy = start_policy_check(patience);
    const std::string everywhere = "from " + count_of(probes_.size(), "node");
    results.push_back(on_each("logs", "read " + everywhere, [&](size_t i) { return read_log(i); }));
    results.push_back(on_each("exec", "ran a command in every pod", [&](size_t i) { return probe(i, {"peer"}); }));
    results.push_back(
        on_each("pod-to-pod", "full-size packets and TCP " + everywhere, [&](size_t i) { return reach_peers(i); }));
    // No Service will work between pods that cannot reach each other.
    const Deadline rules = results.back().ok ? patience : Duration::zero();
    results.push_back(on_each("service", "reached " + join(as_strings(service_addresses_), " and ") + " " + everywhere,
                              [&](size_t i) { return reach_service(i, rules); }));
    const Strings lookup = {"resolve", fmt::format("{}.{}.svc.{}", run_, layout::kNamespace, spec_.dns.domain),
                            service_addresses_.at(0).str()};
    results.push_back(
        on_each("dns", "resolved a new Service " + everywhere, [&](size_t i) { return probe(i, lookup); }));
    if (!policy.valid()) return results;
    workspace_.progress.update(cluster_.name, "checking policy");
    const StringMap problems = policy.get();
    results.push_back(on_each("policy", "a NetworkPolicy stopped a new pod's connection " + everywhere, [&](size_t i) {
      return problems.contains(probes_[i].node) ? problems.at(probes_[i].node) : "";
    }));
    return results;
  }

 private:
  // It mostly waits, so it runs beside the other checks. There is none for a network that may well enforce nothing.
  std::future<StringMap> start_policy_check(Duration patience) {
    using enum NetworkPlugin;
    const NetworkPlugin plugin = spec_.network.plugin;
    if (plugin == amazon_vpc || plugin == none || ignores_policies(spec_, cluster_)) return {};
    PolicyCheck check{run_, cluster_.assets->image("probe").reference, {}, patience};
    for (const Probe& probe : probes_) check.servers[probe.node] = {probe.addresses.at(0), kProbePort};
    return std::async(std::launch::async, [this, check] { return check_policy(api_->client(), check); });
  }

  std::string pods() const { return kube::with_query(base_ + "/pods", "labelSelector", "slipway/check=" + run_); }

  // Applied, since an attempt whose answer was lost may have made it.
  Json make(const Json& object) {
    return insist([&] { return api_->client().apply_at(kube::path_of(object), object, "slipway-check"); });
  }

  void create() {
    insist([&] { return api_->client().get("/version"); });
    reached_ = true;
    workspace_.progress.update(cluster_.name, "starting a pod on every node");
    for (const RosterEntry& node : cluster_.roster) {
      const auto objects = render::fill(
          "check.yaml", {{"run", run_}, {"node", node.name}, {"image", cluster_.assets->image("probe").reference}});
      if (probes_.empty()) {
        const Json service = make(objects.at(0));
        for (const Json& address : dig(service, "/spec/clusterIPs")) {
          service_addresses_.push_back(IpAddress::parse(address.get<std::string>()).value());
        }
      }
      probes_.push_back({node.name, dig_text(objects.at(1), "/metadata/name")});
      make(objects.at(1));
    }
  }

  void note(const Json& pod) {
    const auto found = std::ranges::find(probes_, dig_text(pod, "/metadata/name"), &Probe::pod);
    if (found == probes_.end()) return;
    found->addresses.clear();
    for (const Json& entry : dig(pod, "/status/podIPs"))
      found->addresses.push_back(IpAddress::parse(dig_text(entry, "/ip")).value());
    found->obstacle = "its kubelet has not taken it up";
    for (const Json& container : dig(pod, "/status/containerStatuses")) {
      const bool ready = dig(container, "/ready") == true && !found->addresses.empty();
      found->obstacle = ready ? "" : "it is not running: " + compact(dig(container, "/state"));
    }
  }

  CheckResult await_pods(Duration patience) {
    const Observed machines = os::is_root() && !spec_.on_hosts() ? workspace_.machines().observe() : Observed{};
    const auto is_off = [&](const Probe& probe) {
      return machines.nodes.contains(probe.node) && !machines.nodes.at(probe.node).machine->running;
    };
    poll_until(patience, [&] {
      insist([&] { return api_->client().list(pods(), [&](const Json& pod) { note(pod); }); });
      return std::ranges::all_of(probes_, [&](const Probe& probe) { return probe.obstacle.empty() || is_off(probe); });
    });
    return on_each("pods", "one runs on each of " + count_of(probes_.size(), "node"),
                   [&](size_t i) { return is_off(probes_[i]) ? "the node is stopped" : probes_[i].obstacle; });
  }

  // `attempt` returns a probe's failure, or "".
  CheckResult on_each(const std::string& name, const std::string& proven,
                      const std::function<std::string(size_t)>& attempt) {
    workspace_.progress.update(cluster_.name, "checking " + name);
    Strings failures(probes_.size());
    parallel_for(
        probes_.size(),
        [&](size_t i) {
          if (const std::string failure = attempt(i); !failure.empty()) failures[i] = probes_[i].node + ": " + failure;
        },
        8);
    std::erase(failures, "");
    return {name, failures.empty(), failures.empty() ? proven : join(failures, "; ")};
  }

  std::string read_log(size_t i) const {
    os::Output output;
    const bool found = poll_until(10s, [&] {
      output = kubectl_.run({"logs", "--namespace", layout::kNamespace, probes_[i].pod}, 2min);
      return contains(output.out, "probe listening");
    });
    return found ? "" : output.code == 0 ? "the pod's first line is not in its log" : last_line(output.err);
  }

  std::string probe(size_t i, const Strings& arguments) const {
    Strings all = {"exec", "--namespace", layout::kNamespace, probes_[i].pod, "--", "/probe"};
    all.insert(all.end(), arguments.begin(), arguments.end());
    os::Output output;
    // Only a failure of kubectl's own is tried again, and not one of the probe.
    for (int attempt = 1; attempt <= kCheckAttempts; ++attempt) {
      output = kubectl_.run(all, 5min);
      if (output.code == 0 || contains(output.err, "command terminated")) break;
    }
    if (output.code == 0) return "";
    // The probe's own line comes before kubectl's "command terminated".
    return output.err.empty() ? "it failed" : split(trim(output.err), '\n').front();
  }

  std::string reach_peers(size_t i) const {
    Strings arguments = {"peer"};
    StringMap node_at;
    for (size_t step = 1; step <= std::clamp<size_t>(probes_.size() - 1, 1, kPeers); ++step) {
      const Probe& peer = probes_[(i + step) % probes_.size()];
      for (const IpAddress& address : peer.addresses) {
        arguments.push_back(Endpoint{address, kProbePort}.str());
        node_at[arguments.back()] = peer.node;
      }
    }
    std::string failure = probe(i, arguments);
    for (const auto& [endpoint, node] : node_at) {
      if (!contains(failure, "to " + endpoint)) continue;
      const bool vxlan = spec_.network.uses_vxlan();
      return fmt::format("cannot reach the pod on {}{}: {}", node,
                         vxlan ? fmt::format(" over UDP port {}", spec_.network.vxlan_port) : "", failure);
    }
    return failure;
  }

  // On a busy node, kube-proxy can take longer to write the rules than the probe keeps trying.
  std::string reach_service(size_t i, const Deadline& deadline) const {
    Strings arguments = {"service"};
    for (const IpAddress& address : service_addresses_) arguments.push_back(Endpoint{address, 80}.str());
    std::string failure;
    poll_until(deadline, [&] { return (failure = probe(i, arguments)).empty(); });
    return failure;
  }

  Workspace& workspace_;
  const Cluster cluster_;
  const Spec spec_;
  const std::unique_ptr<kube::Api> api_;
  const Kubectl kubectl_;
  const std::string base_ = "/api/v1/namespaces/" + layout::kNamespace;
  const std::string run_ = "check-" + to_hex(random_bytes(3));
  std::vector<IpAddress> service_addresses_;
  std::vector<Probe> probes_;
  bool reached_ = false;
};

}  // namespace

std::vector<CheckResult> check_cluster(Workspace& workspace, Duration patience) {
  workspace.use_keys();
  workspace.joined();
  return Check(workspace).run(patience);
}

}  // namespace slipway::app
