#include "store/cluster_store.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "codec/codec.h"
#include "os/process.h"
#include "os/user.h"
#include "spec/dump.h"

namespace slipway::store {
namespace {

constexpr const char* kRecord = "cluster.json";
constexpr const char* kKeys = "secrets/keys.json";
constexpr const char* kObserver = "observer.json";

std::string revision_file(int revision) { return fmt::format("revisions/{}.json", revision); }

}  // namespace

Location locate(const std::string& chosen) {
  const std::string text = chosen.empty() ? os::environment("SLIPWAY_STATE") : chosen;
  if (contains(text, "://")) {
    throw Error(ErrorKind::invalid, "a store at {}:// is not supported by this release", text.substr(0, text.find(':')))
        .next("give --state a folder");
  }
  if (!text.empty()) return Location(std::filesystem::absolute(text));
  const os::Path base = os::environment("XDG_STATE_HOME");
  return Location((base.is_absolute() ? base : os::invoking_home() / ".local/state") / "slipway");
}

Strings cluster_names(const Location& location) {
  const os::Path root = location.folder().value();
  const os::AsInvokingUser user;
  Strings names = os::list_directory(root / "clusters");
  std::erase_if(names, [&](const std::string& name) { return !os::exists(root / "clusters" / name / kRecord); });
  return names;
}

ClusterStore::ClusterStore(const Location& root, const std::string& name)
    : name_(name), folder_(root.folder().value() / "clusters" / name) {}

ClusterStore::~ClusterStore() {
  const os::AsInvokingUser user;
  // Keys without a record are left alone: the record may have been lost rather than never written.
  if (!lock_ || os::exists(folder_ / kRecord) || os::exists(folder_ / kKeys)) return;
  try {
    fence();
    lock_.reset();
    os::remove_tree(folder_);
  } catch (const Error& error) {
    log("{}", error.what());
  }
}

void ClusterStore::lock(std::string_view purpose, Takeover takeover) {
  const std::string holder = fmt::format("`slipway {}` by {} (pid {}, since {})", purpose, os::invoking_identity(),
                                         ::getpid(), format_timestamp(WallClock::now()).substr(0, 19) + "Z");
  with_context("cluster " + name_, [&] { lock_.emplace(folder_ / "locks", holder, takeover); });
}

void ClusterStore::erase() {
  fence();
  const os::AsInvokingUser user;
  for (const char* part : {"secrets", kObserver, "journal.jsonl", kRecord}) os::remove_tree(folder_ / part);
}

template <typename T>
std::optional<T> ClusterStore::read(const std::string& file) const {
  const os::AsInvokingUser user;
  const auto text = os::read_file_if_present(folder_ / file);
  if (!text) return std::nullopt;
  return decode_stored<T>(*text, folder_ / file);
}

void ClusterStore::write(const std::string& file, const std::string& content) {
  lock_.value().write(folder_ / file, content);
}

std::optional<Cluster> ClusterStore::cluster() {
  auto cluster = read<Cluster>(kRecord);
  // The id becomes part of paths that root deletes.
  if (cluster && (!is_dns_label(cluster->id) || cluster->name != name_)) {
    throw Error(ErrorKind::failed, "{} is damaged: it is not the record of cluster {}", (folder_ / kRecord).native(),
                name_);
  }
  return cluster;
}

void ClusterStore::save(const Cluster& cluster) { write(kRecord, encode_stored(cluster)); }

Spec ClusterStore::spec(int revision) {
  const os::AsInvokingUser user;
  const os::Path file = folder_ / revision_file(revision);
  const std::string text = os::read_file(file);
  return with_context(file.native(), [&] { return spec::thaw(text); });
}

void ClusterStore::save(int revision, const Spec& spec) { write(revision_file(revision), spec::freeze(spec)); }

std::optional<ClusterKeys> ClusterStore::keys() { return read<ClusterKeys>(kKeys); }

void ClusterStore::save(const ClusterKeys& keys) {
  // Keys that no record names were most likely never used. They are kept all the same, in case the record was lost.
  if (const auto old = this->keys())
    write(fmt::format("secrets/keys-{}.json", format_timestamp(WallClock::now())), encode_stored(*old));
  write(kKeys, encode_stored(keys));
}

std::optional<Access> ClusterStore::observer() { return read<Access>(kObserver); }

void ClusterStore::save(const Access& observer) { write(kObserver, encode_stored(observer)); }

StringMap ClusterStore::secret_stamps() { return read<StringMap>("secret-stamps.json").value_or(StringMap{}); }

Secret ClusterStore::secret(const std::string& name) {
  const StringMap values = read<StringMap>("secrets/values.json").value_or(StringMap{});
  if (!values.contains(name)) throw Error(ErrorKind::invalid, "cluster {} has no secret {}", name_, name);
  return Secret(values.at(name));
}

void ClusterStore::journal(std::string_view event, std::string_view action, std::string_view target) {
  const StringMap entry = {{"time", format_timestamp(WallClock::now())},
                           {"event", std::string(event)},
                           {"action", std::string(action)},
                           {"target", std::string(target)}};
  fence();
  const os::AsInvokingUser user;
  const os::Path path = folder_ / "journal.jsonl";
  const os::Fd file = os::open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  os::write_all(file.get(), encode(entry) + "\n", path.native());
  checked(::fdatasync(file.get()), "sync", path.native());
}

}  // namespace slipway::store
