// Simulated machines, etcd and Kubernetes, with what must hold of them whatever Slipway does.
//
// They allow more than the real ones do, so that it is Slipway's own care that is tested.
#pragma once

#include <set>

#include "base/error.h"
#include "core/model/observed.h"
#include "engine/ports/backups.h"
#include "scheduler.h"

namespace slipway::sim {

// A component with this flag keeps crashing.
constexpr const char* kFatalFlag = "fatal";

// The death of the engine's process. It is no Error, so nothing in the engine catches it.
struct Crash {};

struct Process {
  Strings inputs;
  Version version;
  Duration up_at{};
  bool crashes = false;
  // As it read them when it started. The first writes, or issues.
  Strings ciphers;
  Strings authorities;
};

// How many of each era's writes some copy of etcd's data holds.
using Writes = std::map<int64_t, int>;

struct Host {
  IpAddress address;
  std::string key;
  bool on = true;
  bool cut_off = false;
  bool enrolled = false;
  int boots = 0;
  std::set<std::string> staged;
  std::string agent = "first build";
  std::optional<NodeConfig> config;
  std::optional<NodeConfig> previous;
  Strings ciphers;  // the names of the encryption keys on its disk
  std::map<std::string, Process> processes;
  std::optional<EtcdBootstrap> etcd_command;
  std::string etcd_data;  // the id of the member that it belongs to
  std::string image;
  bool installed = true;  // a cloud's machine is not, when it has just been made
  int64_t fence = 0;

  Writes writes;
  int64_t data_era = 0;
  int64_t latest_era = 0;  // that it has heard of
  std::optional<EtcdRestore> prepared;
  bool missed_restore = false;       // it could not be reached when the data was replaced
  std::optional<Duration> hears_at;  // when it will next ask the other controllers for their era
};

struct NodeObject {
  KubeNode state;
  std::vector<Taint> taints;
  bool cordoned = false;
  int pods = 0;
};

// etcd's data at one moment.
struct Snapshot {
  Writes writes;
  int etcd_minor = 0;
  std::map<std::string, NodeObject> objects;
  std::set<std::string> cordoned_by_operator;
  std::map<std::string, std::string> manifests;
  std::set<std::string> ciphers_in_etcd;
};

// A host of the one pool.
struct PoolHost {
  std::string node;  // that it is lent as
  bool unwiped = false;
};

// Plain values, so that a test can copy a world and run on from there many times.
struct State {
  std::map<std::string, Host> hosts;
  std::vector<Endpoint> api_backends;
  std::vector<EtcdMember> members;
  int etcd_minor = 0;  // of its data, which only goes up
  std::map<std::string, NodeObject> objects;
  std::set<std::string> cordoned_by_operator;
  std::map<std::string, std::string> manifests;
  std::set<std::string> ciphers_in_etcd;  // every apiserver writes Secrets all the time
  int serial = 0;

  int64_t era = 0;                                    // of `members`
  std::map<int64_t, std::vector<EtcdMember>> former;  // the members of earlier eras
  Writes data;                                        // what `members` have agreed on
  Writes acknowledged;                                // to clients, and not given up since
  std::map<std::string, Snapshot> snapshots;          // by digest
  std::vector<ports::Backup> backups;
  StringMap volumes;  // the node that each is on
  std::map<std::string, PoolHost> pool;
  int64_t epoch = 0;  // of the lock

  std::optional<Cluster> record;
  std::map<int, Spec> revisions;
  std::optional<ClusterKeys> keys;
};

// What goes wrong during one run of the engine.
struct Chaos {
  int crash_at_write = -1;  // of the store or the journal
  int crash_at_call = -1;
  int interrupt_at_call = -1;
  int lost_percent = 0;
  bool provider_loses_replies = false;
  bool peer_ports_blocked = false;
  bool api_refuses_until_ready = false;
  std::function<void()> before_each_step;
  // The engine is paused before one of its steps, or its changes to a node, while a second writer does this.
  int pause_at = -1;
  std::function<void()> second_writer;
};

// What the operator has seen and agreed to, in the run that is under way.
struct Agreement {
  bool is_given = false;
  Strings deletions;  // by their keys
  bool discards_writes = false;
  // A command that is run again is never meant to discard what was written on the data that it put in place.
  int64_t keeps_eras_after = std::numeric_limits<int64_t>::max();
  bool destroys = false;
};

class World : public State {
 public:
  World(uint64_t seed, State state) : State(std::move(state)), clock(seed) {}

  Scheduler clock;
  Chaos chaos;
  Strings trace;
  Strings violations;
  const Spec* aim = nullptr;  // of the run that is under way
  Agreement agreement;
  int pauses = 0;
  int writes = 0;
  int calls = 0;
  bool crashed = false;
  std::set<std::string> out_of_service;  // drained by this run, and not yet given back
  size_t most_out_of_service = 0;

  void note(const std::string& event) { trace.push_back(fmt::format("{:>8} {}", clock.now().count(), event)); }
  void require(bool holds, const std::string& otherwise);

  // Every call that the engine makes goes through one of these: time passes, and it or its reply may be lost.
  void travel();
  void act(const std::string& what, const std::function<void()>& effect);
  void write();
  void maybe_pause();

  // Starts and stops the host's processes to match its config.
  void reconcile(const std::string& name);
  void boot(const std::string& name);

  bool serves(const Host& host, const std::string& component) const;
  const Host* host_of(const EtcdMember& member) const;
  bool is_alive(const EtcdMember& member) const;
  size_t voters() const { return std::ranges::count(members, false, &EtcdMember::learner); }
  bool has_quorum() const;
  bool has_api() const;
  // Elects a leader if one is needed, and lets kubelets report.
  void settle();

  Snapshot take_snapshot(const Writes& held) const;
  // As the agent of a controller would make it. Returns its name.
  std::string make_backup(const std::string& kind, int revision);
  // The host takes the data that it has prepared. The first to do so makes that the cluster's.
  void adopt(const std::string& name);

 private:
  bool is_left_behind(const Host& host) const;
  void spread_eras();
  void serve_clients();
  void check_generations();
  void start_etcd(const std::string& name, Host& host);
  void check_skew();
  void check_keys();
};

}  // namespace slipway::sim
