#include "node/agent/cni_plugin.h"

#include <algorithm>

#include "adapters/os/process.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/policy/admission.h"
#include "core/policy/objects.h"
#include "node/agent/attachments.h"
#include "node/agent/network_policy.h"
#include "node/agent/policy_api.h"

namespace slipway::agent {
namespace {

// Then the kubelet shows the reason in an event, and tries again.
constexpr Duration kLongestPodHold = 20s;
constexpr Duration kStewardPatience = 3s;
constexpr int kCniTryAgainLater = 11;

os::Path arrival_file() {
  return os::Path(policy_files::kArrivals) / ("slipway-" + os::environment("CNI_CONTAINERID"));
}

Attachment record_arrival(const Json& config) {
  Json arguments = Json::array();
  for (const std::string& argument : split(os::environment("CNI_ARGS"), ';')) {
    if (const Strings pair = split(argument, '='); pair.size() == 2) arguments.push_back(pair);
  }
  const Json entry = {{"cniArgs", arguments}, {"result", dig(config, "/prevResult")}};
  os::write_file(arrival_file(), compact(entry), 0600, os::Durable::no);
  return read_attachment(entry);
}

// A static pod's uid is a digest, with no hyphens. Any pod's folder of logs is empty until a container has started.
bool is_known_here(const Attachment& pod) {
  std::string folder = pod.pod + "_" + pod.sandbox_uid;
  std::ranges::replace(folder, '/', '_');
  return !contains(pod.sandbox_uid, "-") || !os::list_directory("/var/log/pods/" + folder).empty();
}

class Hold {
 public:
  Hold(const Attachment& pod, int api_port)
      : pod_(pod), client_(kube::node_client(api_port, "agent-client", {})), arrival_{.is_known = is_known_here(pod)} {}

  // What the pod is still waiting for, or "".
  std::string awaited() {
    const bool has_rules = os::exists(policy_files::kRules);
    if (!asked_ || since(*asked_) > 500ms) {
      try {
        // The agent hears of a cluster's first policy only through the steward, which may be down.
        if (!has_rules && !has_any_policy(client_)) return "";
        arrival_.stamps.insert(policy_stamp(client_, pod_.space()));
      } catch (const Error& error) {
        api_error_ = error.what();
      }
      asked_ = SteadyClock::now();
    }
    arrival_.is_late = since(began_) > kStewardPatience;
    // With no rules in the kernel, nothing stops it.
    arrival_.standing = has_rules ? standing() : policy::Standing{.is_open = true};
    if (!has_rules && arrival_.stamps.empty() && arrival_.is_known) return "";
    const std::string reason = policy::awaited_by(arrival_);
    return reason.empty() || !arrival_.stamps.empty() ? reason : reason + " (" + api_error_ + ")";
  }

 private:
  std::optional<policy::Standing> standing() const {
    const auto all = decode<policy::Standings>(os::read_file_if_present(policy_files::kStandings).value_or("{}"));
    return all.contains(pod_.veth) ? std::optional(all.at(pod_.veth)) : std::nullopt;
  }

  const Attachment& pod_;
  kube::Client client_;
  policy::Arrival arrival_;
  const SteadyClock::time_point began_ = SteadyClock::now();
  std::optional<SteadyClock::time_point> asked_;
  std::string api_error_;
};

void hold_pod(const Json& config) {
  const Attachment pod = record_arrival(config);
  Hold hold(pod, static_cast<int>(dig_number(config, "/apiPort")));
  std::string reason;
  if (!poll_until(kLongestPodHold, [&] { return (reason = hold.awaited()).empty(); }))
    throw Error(ErrorKind::unavailable, "the pod waits until its NetworkPolicies are known: {}", reason);
}

}  // namespace

int run_cni_plugin() {
  const std::string command = os::environment("CNI_COMMAND");
  try {
    if (command == "ADD") {
      const Json config = parse_json(os::read_file("/dev/stdin"));
      hold_pod(config);
      fmt::print("{}", compact(dig(config, "/prevResult")));
    } else if (command == "DEL") {
      os::remove_tree(arrival_file());
    } else if (command == "VERSION") {
      fmt::print("{}", compact({{"cniVersion", "1.0.0"}, {"supportedVersions", Strings{"1.0.0"}}}));
    }
    return 0;
  } catch (const Error& error) {
    fmt::print("{}", compact({{"cniVersion", "1.0.0"}, {"code", kCniTryAgainLater}, {"msg", error.what()}}));
    return 1;
  }
}

}  // namespace slipway::agent
