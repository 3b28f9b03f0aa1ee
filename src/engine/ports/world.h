// Everything that the engine needs of the outside, so that it can run against something else.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>

#include "engine/ports/addons.h"
#include "engine/ports/agents.h"
#include "engine/ports/backups.h"
#include "engine/ports/cleanup.h"
#include "engine/ports/kubernetes.h"
#include "engine/ports/machines.h"
#include "engine/ports/pools.h"
#include "engine/ports/store.h"

namespace slipway::ports {

class Clock {
 public:
  virtual ~Clock() = default;
  // From any fixed start.
  virtual Duration now() = 0;
  virtual void sleep(Duration duration) = 0;
  virtual std::string timestamp() = 0;
  // Seconds since 1970.
  virtual int64_t unix_time() = 0;
  // As parallel_for(). The engine starts threads in no other way, so that a simulation can decide their turns.
  virtual void in_parallel(size_t count, size_t limit, const std::function<void(size_t)>& work) = 0;
  // Whether the operator has asked for a stop.
  virtual bool interrupted() = 0;
};

// May be called from several threads.
class Progress {
 public:
  virtual ~Progress() = default;
  // What is happening to a node, or to the cluster, now. Saying the same again is not news.
  virtual void update(const std::string& subject, const std::string& activity) = 0;
  virtual void warn(const std::string& warning) = 0;
  // What a command that was run for the subject printed.
  virtual void relay(const std::string& subject, const std::string& output) = 0;
};

class Assets {
 public:
  virtual ~Assets() = default;
  // Where they would come from, and what to say about the versions asked for. Neither fetches anything.
  virtual std::string source(const Spec& spec) = 0;
  virtual Strings warnings(const Spec& spec) = 0;
  // Asks the programs in the cache about the spec's flags, feature gates and config, and fetches nothing. The result
  // has only blockers and warnings. `running` is the last spec that was applied in full, if there is one.
  virtual Plan check_settings(const Spec& /*spec*/, const Cluster& /*cluster*/,
                              const std::optional<Spec>& /*running*/) {
    return {};
  }
  virtual AssetSet resolve(const Spec& spec) = 0;
  // The set for `to`, keeping from `assets` whatever the edit does not ask to change.
  virtual AssetSet update(const Spec& from, const AssetSet& assets, const Spec& to) = 0;
  // This program, to run as an agent.
  virtual StagedFile agent() = 0;
  // Verified files for a set that was resolved earlier: those whose paths on a node are among `only`, if that is given.
  virtual std::vector<StagedFile> files(const Spec& spec, const AssetSet& assets,
                                        const std::optional<std::set<std::string>>& only) = 0;
  // Room for one large file, which is deleted when the command ends.
  virtual std::filesystem::path scratch_file() = 0;
  // An archive from `image load`, for a provider that has to carry it to each new node.
  virtual std::vector<StagedFile> loaded(const Image& image) = 0;
};

class Pki {
 public:
  virtual ~Pki() = default;
  virtual ClusterKeys create_keys(const std::string& cluster_name) = 0;
  virtual std::string bridge(const KeyPair& old, const KeyPair& successor) = 0;
  virtual Access observer(const ClusterKeys& keys) = 0;
  virtual std::string issue(const ClusterKeys& keys, const CertificateProfile& profile,
                            const std::string& public_key) = 0;
};

// Clients can be made only once the cluster has keys and a network.
class Connector {
 public:
  virtual ~Connector() = default;
  virtual std::unique_ptr<Agents> agents(const Cluster& cluster) = 0;
  virtual std::unique_ptr<Kubernetes> kubernetes(const Cluster& cluster) = 0;
  // The same each time, so that what was rendered for a plan is what is applied.
  virtual Addons& addons() = 0;
  // The cluster that the provider `existing` leads to. Throws if that is not the one that is on record.
  virtual Existing existing() = 0;
  // The nodes that have joined by a token, as far as a controller can say.
  virtual std::vector<RosterEntry> joined() = 0;
  // Tells the provider which nodes there are to be.
  virtual void expect_nodes(const Spec& /*spec*/) {}
  // Whether `slipway pause` is in force.
  virtual bool is_paused() = 0;
  // The archives that `image load` has put on the nodes while another command held the lock, oldest first.
  virtual std::vector<Image> unrecorded_images() { return {}; }
  virtual void forget_unrecorded_images(const std::vector<Image>& /*recorded*/) {}
  // Gives each controller that answers a copy of the store as it is now. Returns why any has not got it.
  virtual Strings copy_store() = 0;
};

class Hooks {
 public:
  virtual ~Hooks() = default;
  // With an administrator's KUBECONFIG and the cluster's kubectl on PATH. Throws if it fails.
  virtual void run(const Hook& hook, const StringMap& environment) = 0;
};

struct World {
  Clock& clock;
  Progress& progress;
  Store& store;
  Machines& machines;
  Assets& assets;
  Pki& pki;
  Connector& connector;
  Hooks& hooks;
  Pools& pools;
  Backups& backups;
  Cleanup& cleanup;
  JoinRecords& join_records;
  Bindings& bindings;
};

enum class Lock { if_free, by_force };

// The way to one cluster's world. Its provider is made from the spec and the record, so world() comes last.
class Environment {
 public:
  virtual ~Environment() = default;

  // Acts by this spec's provider, hosts and proxy, and not by the stored one's.
  virtual void use_spec(const Spec& spec) = 0;
  // It is held until this object ends. Taking it again does nothing.
  virtual void lock(std::string_view purpose, Lock how) = 0;
  virtual Store& cluster_store() = 0;
  // Each throws if the store has no such cluster.
  virtual Cluster cluster() = 0;
  virtual Spec spec() = 0;
  virtual World world() = 0;
};

}  // namespace slipway::ports
