#include "adapters/addons/applier.h"

#include "adapters/addons/readiness.h"
#include "base/error.h"
#include "base/parallel.h"

namespace slipway::addons {
namespace {

constexpr size_t kObjectsAtOnce = 8;
// For a kind that no add-on defines. An operator that has just started may yet do so.
constexpr Duration kPatienceForKind = 20s;
const std::string kLevelLabel = "pod-security.kubernetes.io/enforce";

std::string namespace_path(const Settings& settings) { return "/api/v1/namespaces/" + settings.space; }

int64_t nodes_down(kube::Client& client) {
  int64_t down = 0;
  client.list("/api/v1/nodes", [&](const Json& node) {
    down += std::ranges::count_if(dig(node, "/spec/taints"), [](const Json& taint) {
      return dig_text(taint, "/key") == "node.kubernetes.io/unreachable" && dig_text(taint, "/effect") == "NoSchedule";
    });
  });
  return down;
}

// Looks at one object at a time, and at its pods less often.
class Vigil {
 public:
  Vigil(kube::Client& client, bool to_the_end) : client_(client), to_the_end_(to_the_end) {}

  std::string awaited(const Address& address) {
    const Json live = client_.find(address.path());
    if (live.is_null() && address.ref.runs_once()) {
      throw Error(ErrorKind::failed, "{} was deleted before it was seen to succeed", address.ref.str())
          .next("apply again to run it anew");
    }
    if (live.is_null()) return address.ref.str() + ": it is gone";
    if (address.ref.is("apps", "DaemonSet") && !nodes_down_) nodes_down_ = nodes_down(client_);
    std::string awaited = awaited_by(live, nodes_down_.value_or(0));
    if (awaited.empty() && to_the_end_ && address.ref.is("", "Pod") && dig_text(live, "/status/phase") != "Succeeded")
      awaited = "it has not ended";
    if (awaited.empty()) {
      reason_.clear();
      return "";
    }
    if (has_failed(live) || since(asked_) > 2s) {
      reason_ = pods_reason(client_, live);
      asked_ = SteadyClock::now();
    }
    awaited = fmt::format("{}: {}{}", address.ref.str(), awaited, reason_.empty() ? "" : "; " + reason_);
    if (has_failed(live)) throw Error(ErrorKind::failed, "{}", awaited);
    return awaited;
  }

 private:
  kube::Client& client_;
  bool to_the_end_;
  std::optional<int64_t> nodes_down_;
  std::string reason_;
  SteadyClock::time_point asked_ = SteadyClock::now();
};

}  // namespace

bool is_malformed(const Error& error) { return contains(error.what(), "failed to create typed patch object"); }

bool namespace_is_due(kube::Client& client, const Settings& settings) {
  const Json live = client.find(namespace_path(settings));
  return live.is_null() || (!settings.pod_security.empty() && label_of(live, kLevelLabel) != settings.pod_security);
}

// Under a manager of its own, since an add-on may give the same namespace as one of its objects.
void ensure_namespace(kube::Client& client, const Settings& settings) {
  if (!namespace_is_due(client, settings)) return;
  Json object = {{"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", {{"name", settings.space}}}};
  if (!settings.pod_security.empty()) object["metadata"]["labels"][kLevelLabel] = settings.pod_security;
  client.apply(object, "slipway-namespaces");
}

void Applier::retry(const std::function<void()>& call) const {
  pacing.wait_for("the API", [&] { return call(), std::string(); });
}

void Applier::for_each(size_t count, const std::function<void(size_t)>& work) const {
  parallel_for(count, work, kObjectsAtOnce);
}

Address Applier::locate(const Json& object, const std::string& space) {
  const Ref ref = ref_of(object);
  Address address = served_.locate(ref, space);
  if (!address.resource.empty()) return address;
  const Deadline patience = kPatienceForKind;
  pacing.wait_for(ref.str(), [&]() -> std::string {
    served_ = Kinds::discover(client);
    address = served_.locate(ref, space);
    if (!address.resource.empty()) return "";
    const std::string problem = fmt::format("the cluster serves no {} in {}", ref.kind, ref.api_version);
    if (!patience.passed() || !expected_.locate(ref, space).resource.empty()) return problem;
    throw Error(ErrorKind::failed, "{}: {}", ref.str(), problem)
        .next("correct its apiVersion, or name the add-on that defines it under `after`");
  });
  return address;
}

Json Applier::apply(const Address& address, const Json& object) const {
  Json applied;
  const Deadline patience = kPatienceForKind;
  pacing.wait_for(address.ref.str(), [&]() -> std::string {
    try {
      applied = client.apply_at(address.path(), object, kManager);
      return "";
    } catch (const Error& error) {
      const std::string_view text = error.what();
      // Another apiserver may not serve a new kind yet, and another add-on may be about to make the namespace.
      const bool is_early = (error.cause() == Cause::not_found || error.kind() == ErrorKind::conflict ||
                             contains(text, "serviceaccount \"default\" not found")) &&
                            !patience.passed();
      if (is_early) return error.what();
      const bool may_pass = error.kind() == ErrorKind::unavailable || error.kind() == ErrorKind::outcome_unknown;
      if (may_pass && !is_malformed(error)) throw;
      throw Error(ErrorKind::failed, "{}: {}", address.ref.str(), text)
          .next(contains(text, "immutable") || contains(text, "are forbidden")
                    ? "undo that change, or delete the object and apply again"
                    : "mend the add-on and apply it; nothing has been pruned");
    }
  });
  return applied;
}

void Applier::remove(const Address& address, const std::string& uid) const {
  retry([&] { client.remove(address.path(), uid); });
  pacing.wait_for(address.ref.str() + " to go", [&]() -> std::string {
    const Json live = client.find(address.path());
    if (dig_text(live, "/metadata/uid") != uid) return "";
    const Json& finalizers = dig(live, "/metadata/finalizers");
    return finalizers.empty() ? "it is being deleted" : "it is held by " + compact(finalizers);
  });
}

void Applier::await(std::vector<Address> addresses, bool to_the_end) const {
  std::erase_if(addresses, [](const Address& address) { return !has_readiness(address.ref); });
  Vigil vigil(client, to_the_end);
  size_t ready = 0;
  pacing.wait_for("its objects", [&]() -> std::string {
    for (; ready < addresses.size(); ++ready) {
      std::string awaited = vigil.awaited(addresses[ready]);
      if (awaited.empty()) continue;
      pacing.say("waiting for " + awaited);
      return awaited;
    }
    return "";
  });
}

}  // namespace slipway::addons
