#include "core/care/workloads.h"

#include "base/json.h"

namespace slipway::care {
namespace {

// How long a new pod has to become ready.
constexpr Duration kPodStartTime = 2min;

bool pod_is_ready(const Json& pod) {
  for (const Json& condition : dig(pod, "/status/conditions")) {
    if (dig_text(condition, "/type") == "Ready") return dig_text(condition, "/status") == "True";
  }
  return false;
}

// Only reasons, which are single words: a message may quote a secret, and readers see this.
std::string pod_failure(const Json& pod) {
  for (const char* list : {"/status/initContainerStatuses", "/status/containerStatuses"}) {
    for (const Json& container : dig(pod, list)) {
      if (dig(container, "/ready") == true) continue;
      std::string waiting = dig_text(container, "/state/waiting/reason");
      if (!is_one_of(waiting, {"", "ContainerCreating", "PodInitializing"})) return waiting;
      if (dig_number(container, "/state/terminated/exitCode") != 0)
        return dig_text(container, "/state/terminated/reason");
      if (dig_number(container, "/restartCount") > 0) return "Restarted";
    }
  }
  return "";
}

std::string scheduling_failure(const Json& pod) {
  for (const Json& condition : dig(pod, "/status/conditions")) {
    if (dig_text(condition, "/type") == "PodScheduled") return dig_text(condition, "/reason");
  }
  return "";
}

}  // namespace

std::optional<UnreadyWorkload> shortfall_of(const std::string& addon, const std::string& kind, const Json& object) {
  const bool is_daemon = kind == "DaemonSet";
  const int64_t ready = dig_number(object, is_daemon ? "/status/numberReady" : "/status/readyReplicas");
  const int64_t wanted = dig_number(object, is_daemon ? "/status/desiredNumberScheduled" : "/spec/replicas");
  if (ready >= wanted || !dig(object, "/metadata/deletionTimestamp").is_null()) return std::nullopt;
  return UnreadyWorkload{addon, kind,  dig_text(object, "/metadata/namespace"), dig_text(object, "/metadata/name"),
                         ready, wanted};
}

void explain_shortfall(UnreadyWorkload& workload, const std::vector<Json>& pods, WallClock::time_point now) {
  const std::string oldest_new = format_timestamp(now - kPodStartTime);
  for (const Json& pod : pods) {
    const bool has_ended = is_one_of(dig_text(pod, "/status/phase"), {"Succeeded", "Failed"});
    if (pod_is_ready(pod) || has_ended || !dig(pod, "/metadata/deletionTimestamp").is_null()) continue;
    const std::string failure = pod_failure(pod);
    workload.pod = dig_text(pod, "/metadata/name");
    // A new pod may be unschedulable for a moment, while its node still has the not-ready taint.
    workload.reason = failure.empty() ? scheduling_failure(pod) : failure;
    workload.is_starting = failure.empty() && dig_text(pod, "/metadata/creationTimestamp") > oldest_new;
    if (!workload.is_starting) return;
  }
}

}  // namespace slipway::care
