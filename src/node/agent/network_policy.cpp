#include "node/agent/network_policy.h"

#include "adapters/kube/follow.h"
#include "adapters/os/netlink.h"
#include "adapters/os/nftables.h"
#include "adapters/os/process.h"
#include "adapters/protocol/policy_tables.h"
#include "base/error.h"
#include "base/log.h"
#include "core/codec/codec.h"
#include "core/policy/admission.h"
#include "core/policy/nft_script.h"
#include "core/policy/objects.h"
#include "node/agent/attachments.h"
#include "node/agent/policy_api.h"
#include "node/agent/repair.h"

namespace slipway::agent {
namespace {

// How long a new pod may go unnoticed, and a flushed ruleset too.
constexpr Duration kPolicyLookInterval = 100ms;
// The rules are loaded again this often, which undoes any smaller edit.
constexpr Duration kPolicyReloadInterval = 1min;

bool has_policy_tables() {
  return os::count_nft_rules(os::NftFamily::inet, policy::kNftTable, "ingress-to-pods") > 0 &&
         os::count_nft_rules(os::NftFamily::bridge, policy::kNftTable, "from-pods") > 0;
}

// Oldest first. libcni's cache has the pods from before the plugin was there.
policy::Attachments live_attachments(const AttachmentFolder& cache, const AttachmentFolder& arrivals) {
  os::Netlink netlink;
  std::map<int, policy::Attachment> by_index;
  for (const AttachmentFolder* folder : {&cache, &arrivals}) {
    for (const auto& [file, attachment] : folder->all()) {
      const auto link = attachment.veth.empty() ? std::nullopt : netlink.find_link(attachment.veth);
      if (link) by_index[link->index] = static_cast<const policy::Attachment&>(attachment);
    }
  }
  policy::Attachments live;
  for (auto& [index, attachment] : by_index) live.push_back(std::move(attachment));
  return live;
}

}  // namespace

PolicyEnforcer::PolicyEnforcer(const NodeConfig& config, os::Event& wake) : config_(config), wake_(wake) {
  const auto packed = os::read_file_if_present(policy_files::kRules);
  if (!packed) return;
  if (!config.network.policies) {
    // Rules that nothing keeps up to date would cut off every new pod.
    stop_enforcing();
    return;
  }
  Received saved{.packed = *packed};
  try {
    saved.rules = protocol::unpack_rules(*packed);
  } catch (const Error& error) {
    log("{}; pods are cut off until the API answers", error.what());
  }
  received_.set(std::make_shared<const Received>(std::move(saved)));
  is_loading_ = true;
}

void PolicyEnforcer::follow(BackgroundTask& task) {
  kube::Client client = kube::node_client(config_.api_proxy_port, "agent-client", task.stop());
  const std::string own = kube::with_query("/api/v1/namespaces/" + layout::kNamespace + "/configmaps", "labelSelector",
                                           layout::kPolicyLabel + "=" + config_.node.name);
  kube::follow<protocol::RulesPart>(client, own, protocol::rules_part_of, [&](const protocol::RulesParts& parts) {
    if (auto packed = protocol::join_rules(parts)) {
      received_.set(std::make_shared<const Received>(Received{protocol::unpack_rules(*packed), *packed}));
    } else if (parts.empty() && (received_.get() || has_policy_tables())) {
      // Someone may have deleted the ConfigMap, and that must not lift the policies.
      if (has_any_policy(client))
        throw Error(ErrorKind::unavailable, "the steward has not published this node's rules, so the last ones hold");
      received_.set(nullptr);
      has_last_policy_gone_ = true;
    }
    to_enforce_.raise();
    task.succeeded();
  });
}

void PolicyEnforcer::stop_enforcing() {
  os::run_checked({{"nft", "-f", "-"}}, 1min, policy::nft_removal());
  os::remove_tree(policy_files::kStandings);
  os::remove_tree(policy_files::kRules);
  enforced_.set({});
  has_last_policy_gone_ = false;
  has_reports_to_withdraw_ = true;
  to_report_.raise();
}

void PolicyEnforcer::enforce(BackgroundTask& task, const std::function<void()>& on_flush) {
  AttachmentFolder cache(kCniCache);
  AttachmentFolder arrivals(policy_files::kArrivals);
  std::shared_ptr<const Received> last;
  std::set<std::string> last_open;
  std::shared_ptr<const Received> saved;
  std::string loaded;
  auto loaded_at = SteadyClock::now();
  const auto load = [&] {
    os::run_checked({{"nft", "-f", "-"}}, {5min, task.stop()}, loaded);
    loaded_at = SteadyClock::now();
  };
  while (!task.stop().stop_requested()) {
    to_enforce_.clear();
    const std::shared_ptr<const Received> received = received_.get();
    std::string problem;
    if (!received) {
      if (has_last_policy_gone_) stop_enforcing();
      last.reset();
      saved.reset();
      loaded.clear();
    } else {
      try {
        // A power cut may leave it empty, which still says that there are policies.
        if (received != saved) os::update_file(policy_files::kRules, received->packed, 0600);
        saved = received;
      } catch (const Error& error) {
        // A full disk must not keep the rules out of the kernel.
        problem = error.what();
      }
      bool differs = cache.refresh();
      differs |= arrivals.refresh();
      const std::set<std::string> open = open_namespaces_.get();
      if (differs || received != last || open != last_open) {
        const policy::Attachments attachments = live_attachments(cache, arrivals);
        const std::string script = policy::nft_script(received->rules, attachments, open);
        if (std::exchange(loaded, script) != script) load();
        os::update_file(policy_files::kStandings, encode(policy::standings(received->rules, attachments, open)), 0600);
        enforced_.set({received, attachments});
        to_report_.raise();
        last = received;
        last_open = open;
      } else if (const bool is_gone = !has_policy_tables(); is_paused()) {
        if (is_gone)
          problem = "the rules are gone, so no policy is enforced; `slipway resume` lets the agent repair that";
      } else if (is_gone || since(loaded_at) > kPolicyReloadInterval) {
        if (is_gone) on_flush();
        load();
        if (is_gone) log("loaded the NetworkPolicy rules again, which were gone");
      }
    }
    if (is_loading_.exchange(false)) wake_.raise();
    task.report(problem);
    os::wait_readable({to_enforce_.fd()}, {received ? kPolicyLookInterval : 1h, task.stop()});
  }
}

void PolicyEnforcer::report(BackgroundTask& task) {
  kube::Client kubelet = kube::node_client(config_.api_proxy_port, "kubelet", task.stop());
  kube::Client client = kube::node_client(config_.api_proxy_port, "agent-client", task.stop());
  std::map<std::string, std::vector<IpAddress>> told;  // by uid, and not yet in the steward's rules
  while (!task.stop().stop_requested()) {
    to_report_.clear();
    const auto [received, attachments] = enforced_.get();
    if (!received && has_reports_to_withdraw_) {
      withdraw_addresses(kubelet, config_.node.name);
      has_reports_to_withdraw_ = false;
    }
    const policy::NodeRules none;
    const policy::NodeRules& rules = received ? received->rules : none;

    std::set<std::string> unlisted;
    for (const policy::Attachment& attachment : attachments) {
      if (policy::rules_of(rules, attachment) == nullptr) unlisted.insert(attachment.space());
    }
    std::set<std::string> open = unlisted;
    std::erase_if(open, [&](const std::string& space) { return policy_stamp(client, space) != policy::stamp_of({}); });
    open_namespaces_.set(open);
    to_enforce_.raise();

    const auto earlier = std::exchange(told, {});
    std::string problem;
    for (const auto& [pod, addresses] : policy::address_corrections(rules, attachments)) {
      const std::string& uid = rules.pods.at(pod).uid;
      try {
        if (!earlier.contains(uid) || earlier.at(uid) != addresses) report_addresses(kubelet, pod, uid, addresses);
        told[uid] = addresses;
      } catch (const Error& error) {
        // One pod must not hold up the others. It may just have been deleted.
        if (error.cause() != Cause::not_found) problem = fmt::format("pod {}: {}", pod, error.what());
      }
    }
    task.report(problem);
    const bool is_settled = unlisted.empty() && told.empty() && problem.empty();
    if (!os::wait_readable({to_report_.fd()}, {is_settled ? 1h : 2s, task.stop()})) told.clear();
  }
}

}  // namespace slipway::agent
