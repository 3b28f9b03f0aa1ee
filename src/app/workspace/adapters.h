// The engine's smaller ports, over the real things.
#pragma once

#include "adapters/assets/cache.h"
#include "engine/ports/world.h"

namespace slipway::app {

class RealClock : public ports::Clock {
 public:
  Duration now() override { return since({}); }
  void sleep(Duration duration) override { sleep_for(duration); }
  std::string timestamp() override { return short_timestamp(WallClock::now()); }
  int64_t unix_time() override { return slipway::unix_time(); }
  void in_parallel(size_t count, size_t limit, const std::function<void(size_t)>& work) override;
  bool interrupted() override;
};

// From now on the first SIGINT or SIGTERM asks the engine to stop at a safe point, and only a second ends the process.
void stop_gently_on_signals();

class RealPki : public ports::Pki {
 public:
  ClusterKeys create_keys(const std::string& cluster_name) override;
  std::string bridge(const KeyPair& old, const KeyPair& successor) override;
  Access observer(const ClusterKeys& keys) override;
  std::string issue(const ClusterKeys& keys, const CertificateProfile& profile, const std::string& public_key) override;
};

class CachedAssets : public ports::Assets {
 public:
  struct Sources {
    std::function<http::Outbound()> outbound;  // called once, before anything may be downloaded
    std::function<Secret(const std::string& name)> secret;
    // Gives a file that the cluster's nodes have. Throws an Error of kind `conflict` if none of them does.
    std::function<void(const std::string& sha256, const std::string& name, const assets::Sink& sink)> nodes;
  };

  CachedAssets(ports::Progress& progress, Sources sources) : progress_(progress), sources_(std::move(sources)) {}
  std::string source(const Spec& spec) override;
  Strings warnings(const Spec& spec) override;
  // In component_settings.cpp.
  Plan check_settings(const Spec& spec, const Cluster& cluster, const std::optional<Spec>& running) override;
  AssetSet resolve(const Spec& spec) override;
  AssetSet update(const Spec& from, const AssetSet& assets, const Spec& to) override;
  ports::StagedFile agent() override;
  std::vector<ports::StagedFile> files(const Spec& spec, const AssetSet& assets,
                                       const std::optional<std::set<std::string>>& only) override;

  std::vector<ports::StagedFile> loaded(const Image& image) override;
  os::Path scratch_file() override;

  // Only one thread at a time may use it.
  assets::Cache& cache();
  // A folder for large files.
  os::TempDir scratch();
  // One verified program. A user may run it from root's cache.
  os::Path program(const Spec& spec, const AssetSet& assets, std::string_view name);
  // One of the catalogue's tools, fetched if need be.
  os::Path tool(const Spec& spec, const std::string& name);

 private:
  void refill(const std::string& sha256, const std::string& name);
  void try_refill(const std::string& sha256, const std::string& name);

  ports::Progress& progress_;
  Sources sources_;
  std::mutex mutex_;
  std::optional<assets::Cache> cache_;
  std::string own_digest_;
  std::unique_ptr<os::TempDir> scratch_;
};

}  // namespace slipway::app
