#include "adapters/addons/readiness.h"

#include "base/error.h"
#include "base/json.h"

namespace slipway::addons {
namespace {

const Json& condition(const Json& object, std::string_view type) {
  for (const Json& entry : dig(object, "/status/conditions")) {
    if (dig_text(entry, "/type") == type) return entry;
  }
  return dig(object, "/none");
}

bool holds(const Json& object, std::string_view type) { return dig_text(condition(object, type), "/status") == "True"; }

std::string words_of(const Json& entry) {
  const std::string reason = dig_text(entry, "/reason");
  const std::string message(trim(dig_text(entry, "/message")));
  return reason + (reason.empty() || message.empty() ? "" : ": ") + message;
}

std::string counted(int64_t have, int64_t want, std::string_view state) {
  return have >= want ? "" : fmt::format("{} of {} {}", have, count_of(want, "pod"), state);
}

std::string first_of(const Strings& reasons) {
  const auto found = std::ranges::find_if(reasons, [](const std::string& reason) { return !reason.empty(); });
  return found == reasons.end() ? "" : *found;
}

std::string awaited_by_workload(const Json& object, const std::string& kind, int64_t nodes_down) {
  const auto status = [&](const std::string& name) { return dig_number(object, "/status/" + name); };
  if (status("observedGeneration") < dig_number(object, "/metadata/generation"))
    return "its controller has not seen it yet";
  const bool by_hand = dig_text(object, "/spec/updateStrategy/type") == "OnDelete";
  const int64_t replicas = dig_number(object, "/spec/replicas");
  if (kind == "DaemonSet") {
    const int64_t wanted = status("desiredNumberScheduled") - nodes_down;
    return first_of({counted(status("updatedNumberScheduled"), by_hand ? 0 : wanted, "updated"),
                     counted(status("numberAvailable"), wanted, "available")});
  }
  if (kind == "StatefulSet") {
    const int64_t moving = by_hand ? 0 : replicas - dig_number(object, "/spec/updateStrategy/rollingUpdate/partition");
    return first_of(
        {counted(status("updatedReplicas"), moving, "updated"), counted(status("readyReplicas"), replicas, "ready")});
  }
  if (kind != "Deployment") return counted(status("readyReplicas"), replicas, "ready");
  if (dig(object, "/spec/paused") == true) return "";
  return first_of({counted(status("updatedReplicas"), replicas, "updated"),
                   status("replicas") > status("updatedReplicas") ? "an old pod still runs" : "",
                   counted(status("availableReplicas"), replicas, "available")});
}

std::string last_warning(kube::Client& client, const Json& object) {
  std::pair<std::string, std::string> latest;
  client.list(kube::with_query("/api/v1/namespaces/" + ref_of(object).space + "/events", "fieldSelector",
                               "type=Warning,involvedObject.uid=" + dig_text(object, "/metadata/uid")),
              [&](const Json& event) {
                latest = std::max(latest, {dig_text(event, "/lastTimestamp"), words_of(event)});
              });
  return latest.second;
}

std::string last_words(kube::Client& client, const Json& pod, const Json& container, bool previous) {
  const Ref ref = ref_of(pod);
  try {
    return last_line(client.get_text(
        fmt::format("/api/v1/namespaces/{}/pods/{}/log?tailLines=5&limitBytes=2000&container={}&previous={}", ref.space,
                    ref.name, dig_text(container, "/name"), previous)));
  } catch (const Error&) {
    return "";
  }
}

std::string reason_of(kube::Client& client, const Json& pod) {
  if (const Json& placed = condition(pod, "PodScheduled"); dig_text(placed, "/status") == "False")
    return words_of(placed);
  for (const char* list : {"/status/initContainerStatuses", "/status/containerStatuses"}) {
    for (const Json& container : dig(pod, list)) {
      if (dig(container, "/ready") == true) continue;
      const Json& waiting = dig(container, "/state/waiting");
      const bool is_new = is_one_of(dig_text(waiting, "/reason"), {"ContainerCreating", "PodInitializing"});
      if (!waiting.is_null() && !is_new && dig_text(waiting, "/reason") != "CrashLoopBackOff") return words_of(waiting);
      for (const bool previous : {false, true}) {
        const int64_t code =
            dig_number(container, previous ? "/lastState/terminated/exitCode" : "/state/terminated/exitCode");
        if (code == 0) continue;
        const Json& end = dig(container, previous ? "/lastState/terminated" : "/state/terminated");
        const std::string said = last_words(client, pod, container, previous);
        return fmt::format("{} exited with status {} ({}){}", dig_text(container, "/name"), code, words_of(end),
                           said.empty() ? "" : ": " + said);
      }
    }
  }
  return first_of({words_of(dig(pod, "/status")), last_warning(client, pod)});
}

}  // namespace

bool has_readiness(const Ref& ref) { return wave_of(ref) != Wave::settings; }

bool has_failed(const Json& object) {
  return ref_of(object).runs_once() && (holds(object, "Failed") || dig_text(object, "/status/phase") == "Failed");
}

std::string awaited_by(const Json& object, int64_t nodes_down) {
  const Ref ref = ref_of(object);
  if (!dig(object, "/metadata/deletionTimestamp").is_null()) return "it is being deleted";
  if (ref.group() == "apps" && ref.kind != "ControllerRevision")
    return awaited_by_workload(object, ref.kind, nodes_down);
  if (has_failed(object)) return first_of({words_of(condition(object, "Failed")), "it has failed"});
  if (ref.is("batch", "Job"))
    return holds(object, "Complete") || dig(object, "/spec/suspend") == true ? "" : "it has not ended";
  if (ref.is("", "Pod"))
    return holds(object, "Ready") || dig_text(object, "/status/phase") == "Succeeded" ? "" : "it is not ready";
  if (ref.is_definition())
    return holds(object, "Established")
               ? ""
               : first_of({holds(object, "NamesAccepted") ? "" : words_of(condition(object, "NamesAccepted")),
                           "it is not served yet"});
  if (ref.is("apiregistration.k8s.io", "APIService") && condition(object, "Available").is_null())
    return "it is not checked yet";

  const Json& seen = dig(object, "/status/observedGeneration");
  if (seen.is_number() && seen < dig_number(object, "/metadata/generation"))
    return "its controller has not seen it yet";
  for (const char* type : {"Ready", "Available"}) {
    const Json& entry = condition(object, type);
    if (!entry.is_null() && !holds(object, type)) return first_of({words_of(entry), fmt::format("it is not {}", type)});
  }
  return "";
}

std::string pods_reason(kube::Client& client, const Json& object) {
  const Ref ref = ref_of(object);
  if (ref.is("", "Pod")) return reason_of(client, object);
  Strings labels;
  for (const auto& [key, value] : dig(object, "/spec/selector/matchLabels").items())
    labels.push_back(key + "=" + (value.is_string() ? value.get<std::string>() : ""));
  if (labels.empty() || wave_of(ref) != Wave::workloads) return "";
  std::vector<Json> pods;
  client.list(kube::with_query("/api/v1/namespaces/" + ref.space + "/pods", "labelSelector", join(labels, ",")),
              [&](const Json& pod) {
                if (holds(pod, "Ready") || !dig(pod, "/metadata/deletionTimestamp").is_null()) return;
                pods.push_back(pod);
                pods.back().update({{"apiVersion", "v1"}, {"kind", "Pod"}});
              });
  const auto newest =
      std::ranges::max_element(pods, {}, [](const Json& pod) { return dig_text(pod, "/metadata/creationTimestamp"); });
  if (newest == pods.end())
    return first_of({words_of(condition(object, "ReplicaFailure")), last_warning(client, object)});
  const std::string reason = reason_of(client, *newest);
  return reason.empty() ? "" : fmt::format("pod {}: {}", ref_of(*newest).name, reason);
}

}  // namespace slipway::addons
