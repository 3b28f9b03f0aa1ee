// The rules for moving between releases: refuse_distant_release() of core/plan/changes.h, and refuse_illegal_versions()
// of core/plan/subjects.h, which judges by what runs.
#include <set>

#include "base/error.h"
#include "core/plan/subjects.h"

namespace slipway::plan {
namespace {

using namespace component;

constexpr int kKubeletLag = 3;
constexpr Version kLastBeforeEtcd36{3, 5, 26};

void refuse_jump(const std::string& title, const Version& from, const Version& to) {
  if (to.minor <= from.minor + 1) return;
  Strings path;
  for (int minor = from.minor; minor <= std::min(to.minor, from.minor + 4); ++minor)
    path.push_back(Version{to.major, minor}.series());
  throw Error(ErrorKind::invalid, "{} cannot go from {} to {}: it moves one minor at a time", title, from.str(),
              to.str())
      .next("apply each in turn: " + join(path, " -> "));
}

[[noreturn]] void refuse_return(const std::string& title, const Version& from, const Version& to) {
  throw NeedsRestore(
      Error(ErrorKind::invalid,
            "{} cannot go back from {} to {}: the cluster's data may already be in a form that {} cannot read, so "
            "that needs a restore",
            title, from.str(), to.str(), to.series())
          .next(fmt::format("stay on {} or later; or `slipway rollback` returns to the backup from before the upgrade",
                            from.series())));
}

class Releases {
 public:
  Releases(const Inputs& inputs, const std::vector<Subject>& subjects) : in_(inputs), subjects_(subjects) {}

  Version wanted(const std::string& name) const { return in_.cluster.assets->program(name).version; }

  std::set<Version> seen(const Strings& components) const {
    std::set<Version> versions;
    for (const Subject& subject : subjects_) {
      // What a restore has left behind never touched the data that there is now.
      if (subject.state != nullptr && subject.state->config && subject.state->config->era != in_.cluster.era) continue;
      for (const std::string& name : components) {
        const Component* found = subject.running(name);
        // A trial that only ever crashed has moved nothing on, and is about to be undone.
        const ComponentStatus* status =
            found != nullptr && subject.state->previous ? subject.state->status.find(name) : nullptr;
        if (status != nullptr && status->failures > 0) found = subject.state->previous->find(name);
        if (found != nullptr) versions.insert(*Version::parse(found->version));
      }
    }
    return versions;
  }

  // A node that cannot be asked may be as far behind as the last revision that reached every node.
  Version oldest(const Strings& components, bool controllers_only) const {
    std::set<Version> versions = seen(components);
    const bool unseen = std::ranges::any_of(subjects_, [&](const Subject& subject) {
      return !subject.silence.empty() && (subject.role == Role::controller || !controllers_only);
    });
    const Revision* good = in_.cluster.last_good();
    if (good != nullptr && (unseen || versions.empty()))
      versions.insert(good->assets.program(components.front()).version);
    return versions.empty() ? wanted(components.front()) : *versions.begin();
  }

  // Stored data moves to a new minor's format once every server runs it, and from then on there is no way back.
  void refuse_downgrade(const std::string& title, const std::string& server, const Strings& others) const {
    const std::set<Version> servers = seen({server});
    const Version to = wanted(server);
    if (servers.empty() || to >= *servers.rbegin()) return;
    const std::set<Version> clients = seen(others);
    const bool crossed = servers.begin()->minor > to.minor || (!clients.empty() && clients.rbegin()->minor > to.minor);
    if (crossed) refuse_return(title, *servers.rbegin(), to);
    if (!in_.is_accepted) {
      throw Error(ErrorKind::invalid, "{} cannot go back from {} to {} by an edit of the spec", title,
                  servers.rbegin()->str(), to.str())
          .next("`slipway rollback` returns to a revision that worked");
    }
  }

 private:
  const Inputs& in_;
  const std::vector<Subject>& subjects_;
};

}  // namespace

void refuse_distant_release(const Spec& to, const Cluster& cluster) {
  const Revision* good = cluster.last_good();
  if (good == nullptr || std::ranges::count(to.assets.overrides, kApiserver, &AssetOverride::name) > 0) return;
  // A restore may have gone back since.
  const Version reached =
      std::min(good->assets.program(kApiserver).version, cluster.assets->program(kApiserver).version);
  if (to.kubernetes.version.minor < reached.minor) refuse_return("Kubernetes", reached, to.kubernetes.version);
  refuse_jump("Kubernetes", cluster.assets->program(kApiserver).version, to.kubernetes.version);
}

void refuse_illegal_versions(const Inputs& inputs, const std::vector<Subject>& subjects) {
  const Releases releases(inputs, subjects);
  const Version api = releases.wanted(kApiserver);
  refuse_jump("Kubernetes", releases.oldest(kApiAndItsClients, true), api);
  releases.refuse_downgrade("Kubernetes", kApiserver, {kControllerManager, kScheduler, kKubelet, kKubeProxy});
  if (const Version kubelet = releases.oldest({kKubelet, kKubeProxy}, false); kubelet.minor + kKubeletLag < api.minor) {
    throw Error(ErrorKind::invalid,
                "Kubernetes cannot go to {} while a node may run {}: a kubelet can be {} minors behind at most",
                api.str(), kubelet.str(), kKubeletLag)
        .next("first apply the current version to every node");
  }
  for (const std::string& name : {kControllerManager, kScheduler, kKubelet, kKubeProxy}) {
    const Version own = releases.wanted(name);
    const int lag = name == kKubelet || name == kKubeProxy ? kKubeletLag : 1;
    if (own.minor <= api.minor && own.minor + lag >= api.minor) continue;
    throw Error(ErrorKind::invalid, "{} {} cannot run with kube-apiserver {}", name, own.str(), api.str())
        .next("mend spec.assets.overrides");
  }

  const Version etcd = releases.wanted(kEtcd);
  const Version oldest = releases.oldest({kEtcd}, true);
  refuse_jump("etcd", oldest, etcd);
  releases.refuse_downgrade("etcd", kEtcd, {});
  if (etcd >= Version{3, 6, 0} && oldest < kLastBeforeEtcd36) {
    throw Error(ErrorKind::invalid, "etcd cannot go from {} to {}: removed members could come back", oldest.str(),
                etcd.str())
        .next(fmt::format("first apply etcd {} or a later 3.5", kLastBeforeEtcd36.str()));
  }
}

}  // namespace slipway::plan
