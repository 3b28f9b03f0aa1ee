#include "app/status/policy_check.h"

#include "app/status/insist.h"
#include "base/json.h"
#include "core/model/layout.h"
#include "core/render/template.h"

namespace slipway::app {
namespace {

const std::string kCheckPolicies = "/apis/networking.k8s.io/v1/namespaces/" + layout::kNamespace + "/networkpolicies";

class PolicyClients {
 public:
  PolicyClients(kube::Client& client, const PolicyCheck& check) : client_(client), check_(check) {}

  StringMap run() {
    for (const auto& [node, server] : check_.servers) {
      const auto objects =
          render::fill("check-policy.yaml",
                       {{"run", check_.run}, {"node", node}, {"image", check_.image}, {"server", server.str()}});
      for (size_t i = problems_.empty() ? 0 : 1; i < objects.size(); ++i)
        insist([&] { return client_.apply_at(kube::path_of(objects[i]), objects[i], "slipway-check"); });
      problems_[node] = "its pod did not start";
      unfinished_[node] = std::nullopt;
    }
    poll_until(check_.patience, [&] {
      insist([&] { return client_.list(pods(), [&](const Json& pod) { note(pod); }); });
      return unfinished_.empty();
    });
    std::erase_if(problems_, [](const auto& problem) { return problem.second.empty(); });
    return problems_;
  }

  void remove() {
    insist([&] { client_.remove(pods()); });
    // With those that a check left when it was killed. While any policy exists, every node does the work of enforcing.
    const std::string long_ago = format_timestamp(WallClock::now() - 1h);
    const auto remove_if_over = [&](const Json& policy) {
      const std::string name = dig_text(policy, "/metadata/name");
      if (name == check_.run || dig_text(policy, "/metadata/creationTimestamp") < long_ago)
        client_.remove(kCheckPolicies + "/" + name);
    };
    insist([&] {
      return client_.list(kube::with_query(kCheckPolicies, "labelSelector", "slipway/check"), remove_if_over);
    });
  }

 private:
  std::string pods() const {
    return kube::with_query("/api/v1/namespaces/" + layout::kNamespace + "/pods", "labelSelector",
                            "slipway/check-client=" + check_.run);
  }

  // The probe ends as soon as it connects, and gives up after 15 s. Its kubelet may be slow to say that it has ended,
  // so the proof is in the container's own times: one that was held for a second cannot have ended when it began.
  void note(const Json& pod) {
    const std::string node = dig_text(pod, "/spec/nodeName");
    const Json& containers = dig(pod, "/status/containerStatuses");
    if (containers.empty() || !unfinished_.contains(node)) return;
    const Json& state = dig(containers[0], "/state");
    const bool is_cut_off = dig(pod, "/metadata/labels").contains("slipway/cut-off");
    if (state.contains("running")) {
      problems_[node] = "its pod did not end";
      std::optional<SteadyClock::time_point>& began = unfinished_[node];
      if (!began) began = SteadyClock::now();
      if (is_cut_off && since(*began) > 1s) {
        client_.merge("/api/v1/namespaces/" + layout::kNamespace + "/pods/" + dig_text(pod, "/metadata/name"),
                      {{"metadata", {{"labels", {{"slipway/cut-off", nullptr}}}}}});
      }
    } else if (const Json& end = dig(state, "/terminated"); !end.is_null()) {
      const int64_t code = dig_number(end, "/exitCode");
      const bool was_held = !is_cut_off && dig(end, "/startedAt") != dig(end, "/finishedAt");
      problems_[node] = code == 0 && !was_held ? "a pod made a connection that its policy forbids"
                        : code > 1             ? "its pod failed: " + compact(end)
                                               : "";
      unfinished_.erase(node);
    }
  }

  kube::Client& client_;
  const PolicyCheck& check_;
  StringMap problems_;
  // By node, with when its pod was first seen running.
  std::map<std::string, std::optional<SteadyClock::time_point>> unfinished_;
};

}  // namespace

StringMap check_policy(kube::Client& client, const PolicyCheck& check) {
  PolicyClients clients(client, check);
  StringMap problems;
  try {
    problems = clients.run();
  } catch (const Error& error) {
    for (const auto& [node, server] : check.servers) problems[node] = error.what();
  }
  clients.remove();
  return problems;
}

}  // namespace slipway::app
