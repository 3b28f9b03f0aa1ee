#include "app/workspace/adapters.h"

#include <unistd.h>

#include <csignal>

#include "adapters/assets/resolve.h"
#include "adapters/pki/certificates.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/model/layout.h"

namespace slipway::app {
namespace {

assets::Report report_to(ports::Progress& progress, const Spec& spec) {
  return {[&](std::string_view text) { progress.update(spec.name, std::string(text)); },
          [&](std::string_view text) { progress.warn(std::string(text)); }};
}

std::atomic<bool> asked_to_stop = false;

void on_signal(int) {
  asked_to_stop = true;
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  constexpr std::string_view kNote = "\nStopping at the next safe point. Interrupt again to stop at once.\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, kNote.data(), kNote.size());
}

}  // namespace

void stop_gently_on_signals() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
}

bool RealClock::interrupted() { return asked_to_stop; }

void RealClock::in_parallel(size_t count, size_t limit, const std::function<void(size_t)>& work) {
  parallel_for(count, work, limit);
}

ClusterKeys RealPki::create_keys(const std::string& cluster_name) { return pki::new_cluster_keys(cluster_name); }

std::string RealPki::bridge(const KeyPair& old, const KeyPair& successor) { return pki::bridge(old, successor); }

Access RealPki::observer(const ClusterKeys& keys) {
  const auto from = [&](const char* authority) {
    return pki::new_client(keys.authorities.at(authority), "slipway:observer", {group::kObservers},
                           pki::kAuthorityLifetime);
  };
  return {from(authority::kOperators), from(authority::kKubernetes)};
}

std::string RealPki::issue(const ClusterKeys& keys, const CertificateProfile& profile, const std::string& public_key) {
  return pki::issue(keys.authorities.at(profile.authority), profile, public_key);
}

assets::Cache& CachedAssets::cache() {
  if (!cache_) cache_.emplace(assets::default_cache_directory(), sources_.outbound());
  return *cache_;
}

void CachedAssets::refill(const std::string& sha256, const std::string& name) {
  if (cache().check(sha256) != assets::Cache::State::missing) return;
  cache().add([&](const assets::Sink& sink) { sources_.nodes(sha256, name, sink); });
}

void CachedAssets::try_refill(const std::string& sha256, const std::string& name) {
  try {
    refill(sha256, name);
  } catch (const Error&) {
    // The source is asked next.
  }
}

std::string CachedAssets::source(const Spec& spec) { return assets::choose_source(spec); }

Strings CachedAssets::warnings(const Spec& spec) { return assets::warnings_about(spec); }

AssetSet CachedAssets::resolve(const Spec& spec) {
  const std::scoped_lock lock(mutex_);
  return assets::resolve(spec, source(spec), cache(), report_to(progress_, spec), sources_.secret);
}

AssetSet CachedAssets::update(const Spec& from, const AssetSet& assets, const Spec& to) {
  if (from == to) return assets;
  if (to.is_existing()) return resolve(to);
  const std::scoped_lock lock(mutex_);
  // Another build of Slipway may have made them.
  for (const Image& image : assets.images) try_refill(image.sha256, "image.tar");
  return assets::update(from, assets, to, cache(), report_to(progress_, to), sources_.secret);
}

ports::StagedFile CachedAssets::agent() {
  const std::scoped_lock lock(mutex_);
  if (own_digest_.empty()) own_digest_ = cache().add_file("/proc/self/exe");
  return {"slipway", own_digest_, cache().verified(own_digest_)};
}

std::vector<ports::StagedFile> CachedAssets::files(const Spec& spec, const AssetSet& assets,
                                                   const std::optional<std::set<std::string>>& only) {
  const std::scoped_lock lock(mutex_);
  std::vector<ports::StagedFile> files;
  for (const auto* programs : {&assets.programs, &assets.host_files}) {
    for (const Program& item : *programs) files.push_back({item.name, item.sha256});
  }
  for (const Image& item : assets.images) files.push_back({"image.tar", item.sha256});
  for (const auto& [key, sha256] : assets.downloads) files.push_back({"file", sha256});
  std::vector<ports::StagedFile> wanted = files;
  std::erase_if(wanted,
                [&](const auto& file) { return only && !only->contains(layout::asset(file.sha256, file.name)); });
  // One at a time, which leaves a core for a control plane that is starting.
  const auto is_good = [&](const auto& file) { return cache().check(file.sha256) == assets::Cache::State::good; };
  if (!std::ranges::all_of(wanted, is_good)) {
    // Another member of the team may have made the cluster, from a source that is out of reach here.
    for (const ports::StagedFile& file : wanted) try_refill(file.sha256, file.name);
  }
  if (!std::ranges::all_of(wanted, is_good)) {
    // The source is asked for all that the cache lacks, so that should be little.
    for (const ports::StagedFile& file : files) try_refill(file.sha256, file.name);
    assets::restore(spec, assets, cache(), report_to(progress_, spec));
  }
  for (ports::StagedFile& file : wanted) file.source = cache().verified(file.sha256);
  return wanted;
}

std::vector<ports::StagedFile> CachedAssets::loaded(const Image& image) {
  const std::scoped_lock lock(mutex_);
  refill(image.sha256, "image.tar");
  return {{"image.tar", image.sha256, cache().verified(image.sha256)}};
}

os::Path CachedAssets::tool(const Spec& spec, const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return std::filesystem::absolute(
      cache().verified(assets::resolve_tool(spec, name, cache(), report_to(progress_, spec)).sha256));
}

os::Path CachedAssets::scratch_file() {
  const std::scoped_lock lock(mutex_);
  if (!scratch_) scratch_.reset(new os::TempDir(cache().scratch()));
  return scratch_->path() / "file";
}

os::TempDir CachedAssets::scratch() {
  const std::scoped_lock lock(mutex_);
  return cache().scratch();
}

os::Path CachedAssets::program(const Spec& spec, const AssetSet& assets, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  const Program& wanted = assets.program(name);
  if (cache().check(wanted.sha256) != assets::Cache::State::good) {
    const assets::Cache roots(assets::kSystemCache);
    if (roots.check(wanted.sha256) == assets::Cache::State::good) return roots.verified(wanted.sha256);
    try_refill(wanted.sha256, wanted.name);
    assets::restore(spec, {assets.source, {wanted}}, cache(), report_to(progress_, spec));
  }
  return cache().verified(wanted.sha256);
}

}  // namespace slipway::app
