#include "node/agent/file_repair.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "core/model/layout.h"
#include "node/agent/config_files.h"
#include "node/agent/era.h"
#include "node/agent/etcd_founding.h"
#include "node/agent/fence.h"
#include "node/agent/identity.h"
#include "node/agent/repair.h"
#include "node/agent/staging.h"
#include "node/host/ledger.h"

namespace slipway::agent {
namespace {

// Reading each writes it again from its copy, if it has to.
void check_state_files(const NodeConfig& config) {
  saved_config();
  previous_config();
  enrol_again(config);
  latest_era();
  check_fence();
  check_founding_records();
  host::check_ledger();
}

// Tells whether any of a config's files may have changed, without reading one.
class FileWatch {
 public:
  explicit FileWatch(const NodeConfig& config) : config_(config), paths_(staged_paths(config)) {
    for (const NodeFile& file : config.files) paths_.insert(file.path);
    for (const auto& [link, target] : config.links) paths_.insert(link);
    for (const auto& [path, lines] : config.blocks) paths_.insert(path);
    for (const auto& [path, digest] : secret_digests()) paths_.insert(path);
    paths_.insert(layout::config_file("haproxy.cfg"));
  }

  bool has_changed() {
    Strings values;
    for (const auto& [name, value] : config_.sysctls)
      values.push_back(os::read_file_if_present("/proc/sys/" + name).value_or(""));
    std::vector<Stamp> stamps;
    for (const std::string& path : paths_) stamps.push_back(stamp_of(path));
    for (const std::string& name : os::list_directory(layout::kData)) {
      if (is_one_of(name, {"routes.json", "backends.json"})) continue;
      if (name.ends_with(".json") || name == "slipway-copies") stamps.push_back(stamp_of(layout::kData + "/" + name));
    }
    const bool has_changed = stamps != stamps_ || values != sysctls_;
    stamps_ = std::move(stamps);
    sysctls_ = std::move(values);
    return has_changed;
  }

 private:
  using Stamp = std::array<int64_t, 4>;
  static Stamp stamp_of(const std::string& path) {
    struct stat info {};
    ::stat(path.c_str(), &info);
    return {static_cast<int64_t>(info.st_ino), info.st_size, info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
  }

  const NodeConfig& config_;
  std::set<std::string> paths_;
  std::vector<Stamp> stamps_;
  Strings sysctls_;
};

// A deleted file's bytes stay on the disk for as long as it is open, so a binary can be staged again with no network.
class OpenAssets {
 public:
  explicit OpenAssets(const NodeConfig& config) : paths_(staged_paths(config)) {}

  void open_all() {
    for (const std::string& path : paths_) {
      if (os::Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC)); file) files_[path] = std::move(file);
    }
  }

  void stage_missing() {
    for (const std::string& path : paths_) {
      if (os::exists(path) || !files_.contains(path)) continue;
      const std::string asset = path.substr(layout::kAssets.size() + 1);
      const os::Fd file = std::move(files_.extract(path).mapped());
      try {
        off_t offset = 0;
        os::read_chunks(fmt::format("/proc/self/fd/{}", file.get()), [&](std::string_view bytes) {
          receive_piece(asset, std::exchange(offset, offset + std::ssize(bytes)), bytes);
        });
        finish_receiving(asset);
      } catch (const Error& error) {
        log("{} cannot be staged again: {}", path, error.what());
      }
    }
  }

 private:
  const std::set<std::string> paths_;
  std::map<std::string, os::Fd> files_;
};

}  // namespace

void keep_files(BackgroundTask& task, const NodeConfig& config, const haproxy::Balancer& balancer,
                const std::function<void()>& repaired) {
  FileWatch watch(config);
  OpenAssets assets(config);
  assets.open_all();
  // So that they are remembered from the start.
  damaged_secrets();
  check_state_files(config);
  Strings damage;
  const auto find = [&] {
    if (!watch.has_changed()) return damage;
    check_state_files(config);
    assets.open_all();
    damage = drift_from(config);
    if (!saved_config()) damage.push_back(kConfigIsLost);
    if (!balancer.file_is_intact()) damage.push_back(layout::config_file("haproxy.cfg") + " was changed");
    return damage;
  };
  keep_repaired(task, find, [&] {
    assets.stage_missing();
    repair_secrets();
    install(config);
    balancer.write_file();
    repaired();
  });
}

}  // namespace slipway::agent
