#include "node/steward/core_objects.h"

#include <mutex>

#include "adapters/addons/records.h"
#include "adapters/kube/follow.h"
#include "adapters/os/socket.h"
#include "adapters/pki/certificates.h"
#include "base/error.h"
#include "base/guarded.h"
#include "base/log.h"
#include "core/codec/codec.h"
#include "core/model/backup.h"
#include "core/model/layout.h"
#include "node/steward/needed_objects.h"

namespace slipway::steward {
namespace {

const std::string kRbac = "/apis/rbac.authorization.k8s.io/v1";

// The steward's own rights may be what was deleted. So this is in system:masters, by a certificate that is never
// written down. A controller has the CA's key in any case.
kube::Client privileged_client(const NodeConfig& config, const std::stop_token& stop) {
  struct Issued {
    http::Credentials credentials;
    std::string issuer;
    int64_t time = 0;
  };
  const auto credentials = [issued = std::make_shared<Guarded<Issued>>(),
                            user = "slipway:steward:" + config.node.name] {
    const std::string trusted = os::read_file(layout::authority(authority::kKubernetes));
    const std::string pair = os::read_file(layout::authority_key(authority::kKubernetes));
    const std::string certificate = certificates_in(pair).at(0);
    Issued last = issued->get();
    if (last.issuer != trusted + certificate || std::abs(unix_time() - last.time) > 3600) {
      const KeyPair own = pki::new_client({certificate, Secret(pair)}, user, {"system:masters"}, 2h);
      last = {{trusted, own.certificate, own.key}, trusted + certificate, unix_time()};
      issued->set(last);
    }
    return last.credentials;
  };
  const auto connect = [port = config.api_proxy_port](const Deadline& deadline) {
    return os::connect_tcp({IpAddress::loopback(), port}, deadline);
  };
  return {connect, credentials, stop};
}

// By the store's copy, which every apply renews before its first step and after its last.
std::vector<NeededObject> needed_now(const NodeConfig& config) {
  const auto text = os::read_file_if_present(layout::kStoreCopy);
  if (!text) return {};
  Cluster cluster = decode_stored<StoreCopy>(*text, layout::kStoreCopy).cluster;
  if (cluster.id != config.cluster_id || cluster.era != config.era) return {};
  return needed_objects(cluster);
}

// Returns what could not be put back.
Strings put_back(kube::Client& client, const std::vector<NeededObject>& needed) {
  Strings problems;
  for (const auto& [object, only_if_missing] : needed) {
    const std::string path = kube::path_of(object);
    const std::string name = dig_text(object, "/kind") + " " + dig_text(object, "/metadata/name");
    const Json live = client.find(path);
    if (!live.is_null() && (only_if_missing || !is_edited(live, object))) continue;
    if (addons::Records(client).pause()) {
      problems.push_back(name + " was deleted or changed; `slipway resume` lets the steward repair that");
      continue;
    }
    try {
      // Applying would leave what the other writer added, and cannot change a binding's role.
      if (!live.is_null()) client.remove(path, dig_text(live, "/metadata/uid"));
      // As the engine's field manager, so that its next apply can remove a field.
      client.apply(object, "slipway");
      log("put back {}, which was {}", name, live.is_null() ? "deleted" : "changed");
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      problems.push_back(fmt::format("{} cannot be put back: {}", name, error.what()));
    }
  }
  return problems;
}

class CoreObjects {
 public:
  explicit CoreObjects(const NodeConfig& config) : config_(config) {
    const std::string space = "/namespaces/" + layout::kNamespace;
    watch(kRbac + "/clusterroles", "ClusterRole");
    watch(kRbac + "/clusterrolebindings", "ClusterRoleBinding");
    watch(kRbac + space + "/roles", "");
    watch(kRbac + space + "/rolebindings", "");
    watch("/api/v1" + space + "/configmaps", "");
  }

  void serve(BackgroundTask& task) {
    kube::Client client = privileged_client(config_, task.stop());
    while (!task.stop().stop_requested()) {
      changed_.clear();
      std::vector<NeededObject> needed = needed_now(config_);
      if (!needed.empty()) {
        const std::scoped_lock lock(mutex_);
        for (const auto& [key, object] : deleted_) needed.push_back({object, true});
      }
      const Strings problems = put_back(client, needed);
      task.report(join(problems, "; "));
      os::wait_readable({changed_.fd()}, {problems.empty() && !needed.empty() ? 1min : 3s, task.stop()});
      // Events come in bursts.
      sleep_for(1s, task.stop());
    }
  }

 private:
  // With a `kind`, it also remembers Kubernetes' own objects, which only an apiserver that starts would make again.
  void watch(const std::string& collection, const std::string& kind) {
    watches_.start("watching " + collection, [this, collection, kind](BackgroundTask& task) {
      kube::Client client = privileged_client(config_, task.stop());
      StringMap known;
      const auto note = [&](const std::string& name) {
        if (contains(name, "slipway:") || contains(name, "/group-") || name.ends_with("/controllers")) changed_.raise();
      };
      const auto put = [&](const std::string& name, const Json& object) {
        note(name);
        if (kind.empty() || !is_component_rbac(object)) return;
        Json kept = object;
        kept.update({{"apiVersion", "rbac.authorization.k8s.io/v1"}, {"kind", kind}});
        for (const char* field : {"uid", "resourceVersion", "creationTimestamp", "managedFields"})
          kept["metadata"].erase(field);
        known[name] = compact(kept);
        const std::scoped_lock lock(mutex_);
        deleted_.erase(kind + name);
      };
      const auto remove = [&](const std::string& name) {
        note(name);
        const auto was = known.extract(name);
        if (!was) return;
        const std::scoped_lock lock(mutex_);
        deleted_[kind + name] = parse_json(was.mapped());
        changed_.raise();
      };
      kube::list_and_watch(client, collection, {put, remove, [&] { task.succeeded(); }},
                           kind.empty() ? kube::Part::metadata : kube::Part::whole);
    });
  }

  const NodeConfig& config_;
  os::Event changed_;
  std::mutex mutex_;
  std::map<std::string, Json> deleted_;  // Kubernetes' own, as they last were
  BackgroundTasks watches_;
};

}  // namespace

void keep_core_objects(BackgroundTask& task, const NodeConfig& config) {
  // A new cluster's API is busy enough, and has nothing to repair until its first apply has ended.
  while (!os::exists(layout::kStoreCopy)) {
    if (!sleep_for(1s, task.stop())) return;
  }
  CoreObjects(config).serve(task);
}

void repair_core_objects(const NodeConfig& config, const std::stop_token& stop) {
  kube::Client client = privileged_client(config, stop);
  put_back(client, needed_now(config));
}

}  // namespace slipway::steward
