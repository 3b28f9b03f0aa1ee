#include "ports.h"

namespace slipway::sim {
namespace {

class Store : public ports::Store {
 public:
  explicit Store(World& world) : world_(world) {}

  std::optional<Cluster> cluster() override { return world_.record; }
  Spec spec(int revision) override { return world_.revisions.at(revision); }
  std::optional<ClusterKeys> keys() override { return world_.keys; }
  std::optional<Access> observer() override { return {}; }
  StringMap secret_stamps() override { return {}; }
  Secret secret(const std::string&) override { return {}; }
  void offer_secrets(const StoreCopy&) override {}
  void keep_offered_secrets() override {}
  void raise_fence_above(int64_t) override {}
  void save(const Access&) override { write(); }

  Fence fence() override {
    if (epoch != 0 && epoch != world_.epoch) throw Error(ErrorKind::locked, "the lock has passed to another");
    return {epoch, "token"};
  }

  void save(const Cluster& cluster) override {
    write();
    world_.record = cluster;
  }

  void save(int revision, const Spec& spec) override {
    write();
    world_.require(world_.agreement.is_given, "a revision was made before any approval");
    world_.revisions[revision] = spec;
  }

  void erase() override {
    write();
    world_.keys.reset();
    write();
    world_.record.reset();
    world_.revisions.clear();
  }

  void save(const ClusterKeys& keys) override {
    write();
    world_.require(!world_.record || keys.generation == world_.keys->generation + 1,
                   "a cluster's keys were made again");
    world_.keys = keys;
  }

  void journal(std::string_view event, std::string_view action, std::string_view target) override {
    if (event == "begin") world_.maybe_pause();
    write();
    world_.note(fmt::format("-- {} {} {}", event, action, target));
    if (event == "begin" && world_.chaos.before_each_step) world_.chaos.before_each_step();
  }

  int64_t epoch = 0;

 private:
  void write() {
    fence();
    world_.require(epoch != 0, "the store was written with no lock");
    world_.write();
  }

  World& world_;
};

class Surroundings : public ports::Clock,
                     public ports::Progress,
                     public ports::Assets,
                     public ports::Pki,
                     public ports::Connector,
                     public ports::Addons,
                     public ports::Hooks,
                     public ports::Backups,
                     public ports::Cleanup,
                     public ports::Bindings,
                     public ports::JoinRecords,
                     public ports::Environment {
 public:
  explicit Surroundings(World& world)
      : world_(world), store_(world), machines_(machines_of(world)), pools_(pools_of(world)) {}

  void use_spec(const Spec& spec) override { spec_ = spec; }
  void lock(std::string_view, ports::Lock) override { store_.epoch = ++world_.epoch; }
  ports::Store& cluster_store() override { return store_; }

  Cluster cluster() override {
    if (!world_.record) throw Error(ErrorKind::invalid, "there is no such cluster");
    return *world_.record;
  }

  Spec spec() override {
    Spec latest = world_.revisions.at(cluster().revision);
    latest.headcount = world_.record->headcount;
    return latest;
  }

  ports::World world() override {
    if (spec_.name.empty()) spec_ = spec();
    world_.aim = &spec_;
    return {*this, *this, store_, *machines_, *this, *this, *this, *this, *pools_, *this, *this, *this, *this};
  }

  std::shared_ptr<const ports::Backup> open(const std::string& name, const std::optional<Secret>&) override {
    return std::make_shared<ports::Backup>(
        name == "latest" ? world_.backups.back() : *std::ranges::find(world_.backups, name, &ports::Backup::name));
  }

  std::shared_ptr<const ports::Backup> from_before_upgrade(const Revision& target) override {
    for (auto backup = world_.backups.rbegin(); backup != world_.backups.rend(); ++backup) {
      if (backup->manifest.kind == backup_kind::kBeforeUpgrade && backup->assets == target.assets)
        return open(backup->name, {});
    }
    return nullptr;
  }

  std::optional<CloudLeftovers> cloud_leftovers() override {
    return world_.has_api() ? std::optional(CloudLeftovers{}) : std::nullopt;
  }
  std::vector<CloudVolume> empty_cloud(const Strings&, const ports::Pacing&) override { return {}; }
  void destroy_blindly() override {}
  bool is_store_shared() override { return false; }
  bool check_former_host(const std::string&) override { return false; }
  void renew_contexts() override {}
  void remove_contexts() override {}
  std::string save_last_backup() override { return "the store"; }
  void keep_backup_keys() override {}
  void settle_bindings() override {}
  Strings revoked_bindings() override { return {}; }
  void restore_bindings() override {}
  std::vector<RosterEntry> joined_nodes(const Cluster&) override { return {}; }
  bool has_record(const Cluster&, const std::string&) override { return false; }
  void forget_tokens(const Cluster&) override {}
  bool is_paused() override { return false; }
  std::filesystem::path scratch_file() override { return "scratch"; }
  int64_t unix_time() override { return now() / 1s; }

  Duration now() override { return world_.clock.now(); }
  std::string timestamp() override { return "now"; }
  std::vector<RosterEntry> joined() override { return {}; }
  Existing existing() override { throw std::logic_error("every simulated cluster has nodes"); }
  ports::Addons& addons() override { return *this; }
  Plan plan(const Spec&, const Cluster&, const PlanOptions&) override { throw std::logic_error("no spec has add-ons"); }
  void perform(const Step&, const ports::Pacing&) override { throw std::logic_error("no spec has add-ons"); }
  void put_dns(const Cluster&, const Strings& manifests, const ports::Pacing& pacing) override {
    for (const std::string& manifest : manifests)
      pacing.wait_for("the API", [&] { return kubernetes_of(world_)->apply(manifest), std::string(); });
  }
  std::vector<ports::StagedFile> loaded(const Image&) override { return {}; }
  bool interrupted() override {
    return world_.chaos.interrupt_at_call >= 0 && world_.calls > world_.chaos.interrupt_at_call;
  }
  void in_parallel(size_t count, size_t limit, const std::function<void(size_t)>& work) override {
    world_.clock.in_parallel(count, limit, work);
  }
  // Longer than asked, since nothing is learnt from more polls.
  void sleep(Duration duration) override { world_.clock.sleep(duration + 400ms); }

  void update(const std::string&, const std::string&) override {}
  void warn(const std::string& warning) override { world_.note("warning: " + warning); }
  void relay(const std::string&, const std::string&) override {}

  std::string source(const Spec&) override { return "nowhere"; }
  Strings warnings(const Spec&) override { return {}; }
  AssetSet update(const Spec&, const AssetSet&, const Spec& to) override { return resolve(to); }
  ports::StagedFile agent() override { return {"slipway", "second build"}; }

  AssetSet resolve(const Spec& spec) override {
    AssetSet assets;
    const auto add = [&](const std::string& name, const Version& version) {
      assets.programs.push_back({name, version, version.str()});
    };
    for (const std::string& name : words("kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy"))
      add(name, spec.kubernetes.version);
    for (const char* name : {"etcd", "etcdutl"}) add(name, spec.etcd.version.value());
    add("containerd", spec.containerd.version.value());
    for (const std::string& name : words("pause coredns probe")) assets.images.push_back({name, name, name});
    return assets;
  }

  std::vector<ports::StagedFile> files(const Spec&, const AssetSet& assets,
                                       const std::optional<std::set<std::string>>&) override {
    std::vector<ports::StagedFile> all;
    for (const Program& program : assets.programs) all.push_back({program.name, program.sha256});
    return all;
  }

  ClusterKeys create_keys(const std::string&) override {
    const std::string serial = std::to_string(++world_.serial);
    ClusterKeys keys{.service_account_key = Secret("signer " + serial), .encryption_key = Secret("key " + serial)};
    for (const std::string& name : words("kubernetes front-proxy etcd agents operators"))
      keys.authorities[name] = {fmt::format("-----BEGIN {} {}\n", name, serial)};
    return keys;
  }
  std::string bridge(const KeyPair&, const KeyPair&) override { return "a bridge"; }
  Strings copy_store() override { return {}; }
  Access observer(const ClusterKeys&) override { return {}; }
  std::string issue(const ClusterKeys&, const CertificateProfile&, const std::string&) override {
    return "a certificate";
  }

  std::unique_ptr<ports::Agents> agents(const Cluster&) override { return agents_of(world_, store_.epoch); }
  std::unique_ptr<ports::Kubernetes> kubernetes(const Cluster&) override { return kubernetes_of(world_); }

  void run(const Hook& hook, const StringMap& environment) override {
    world_.act("hook " + hook.name + " " + environment.at("SLIPWAY_NODE"), [] {});
  }

 private:
  World& world_;
  Store store_;
  const std::unique_ptr<ports::Machines> machines_;
  const std::unique_ptr<ports::Pools> pools_;
  Spec spec_;
};

}  // namespace

std::unique_ptr<ports::Environment> environment_of(World& world) { return std::make_unique<Surroundings>(world); }

}  // namespace slipway::sim
