#include "adapters/kube/pod_events.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/json.h"

namespace slipway::kube {
namespace {

// An event's reason is the same whether the runtime or the pod network failed, and a network that is still being
// installed fails for a while. Only containerd's own words tell them apart.
bool is_from_runtime(const std::string& message) {
  return contains(message, "failed to create containerd task") || contains(message, "OCI runtime");
}

}  // namespace

ports::PodWarning PodEvents::warning_of(Client& client, const Json& pod) {
  const std::string space = dig_text(pod, "/metadata/namespace");
  const std::string name = space + "/" + dig_text(pod, "/metadata/name");
  const std::string uid = dig_text(pod, "/metadata/uid");
  const std::scoped_lock lock(mutex_);
  if (pods_.contains(uid) && since(pods_.at(uid).asked) < 1s) return pods_.at(uid).latest;

  int64_t refusals = 0;
  std::string time;
  Json newest;
  client.list(
      with_query("/api/v1/namespaces/" + space + "/events", "fieldSelector", "type=Warning,involvedObject.uid=" + uid),
      [&](const Json& event) {
        const bool is_refusal = is_from_runtime(dig_text(event, "/message"));
        if (is_refusal) refusals += std::max<int64_t>(1, dig_number(event, "/count"));
        // A back-off only follows from the event before it.
        if (dig_text(event, "/reason") == "BackOff" || dig_text(event, "/lastTimestamp") < time) return;
        time = dig_text(event, "/lastTimestamp");
        newest = event;
      });
  Watched& watched = pods_.try_emplace(uid, Watched{refusals}).first->second;
  watched.asked = SteadyClock::now();
  if (newest.is_null()) return watched.latest = {};
  const std::string node = dig_text(pod, "/spec/nodeName");
  const std::string message = dig_text(newest, "/message");
  return watched.latest = {fmt::format("pod {}{}: {}: {}", name, node.empty() ? "" : " on " + node,
                                       dig_text(newest, "/reason"), message),
                           is_from_runtime(message) && refusals > std::max<int64_t>(1, watched.refusals_at_first)};
}

}  // namespace slipway::kube
