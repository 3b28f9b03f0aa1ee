#include "store/cluster_store.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/encoding.h"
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
constexpr const char* kSecretIndex = "secret-stamps.json";

std::string value_file(const std::string& name, const std::string& stamp) {
  return fmt::format("secrets/values/{}.{}.json", name, stamp);
}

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
  if (!lock_ || os::exists(folder_ / kRecord) || os::exists(folder_ / kKeys) || os::exists(folder_ / kSecretIndex))
    return;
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
  for (const char* part : {kSecretIndex, "secrets", kObserver, "journal.jsonl", kRecord})
    os::remove_tree(folder_ / part);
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

StringMap ClusterStore::secret_stamps() {
  StringMap stamps = read<StringMap>(kSecretIndex).value_or(StringMap{});
  for (auto& [name, entry] : stamps) entry = split(entry, ' ').front();
  return stamps;
}

StringMap ClusterStore::secret_times() {
  StringMap times = read<StringMap>(kSecretIndex).value_or(StringMap{});
  for (auto& [name, entry] : times) entry = split(entry, ' ').back();
  return times;
}

Secret ClusterStore::secret(const std::string& name) {
  const StringMap stamps = secret_stamps();
  if (!stamps.contains(name)) {
    throw Error(ErrorKind::invalid, "cluster {} has no secret {}", name_, name)
        .next(fmt::format("`slipway secret set {} -c {}` stores it", name, name_));
  }
  auto stored = read<StringMap>(value_file(name, stamps.at(name)));
  if (!stored) throw Error(ErrorKind::failed, "the store has lost the value of secret {}", name).next("set it again");
  return Secret(from_base64((*stored)["base64"]));
}

// The index is what makes a value current, so a crash never leaves a new value under an old stamp.
void ClusterStore::set_secret(const std::string& name, const Secret& value) {
  StringMap index = read<StringMap>(kSecretIndex).value_or(StringMap{});
  const std::string old = split(index[name], ' ').front();
  const std::string stamp = to_hex(random_bytes(8));
  write(value_file(name, stamp), encode_stored(StringMap{{"base64", to_base64(value.reveal())}}));
  index[name] = stamp + " " + format_timestamp(WallClock::now()).substr(0, 19) + "Z";
  write(kSecretIndex, encode_stored(index));
  const os::AsInvokingUser user;
  os::remove_tree(folder_ / value_file(name, old));
}

void ClusterStore::remove_secret(const std::string& name) {
  StringMap index = read<StringMap>(kSecretIndex).value_or(StringMap{});
  const std::string old = split(index[name], ' ').front();
  index.erase(name);
  write(kSecretIndex, encode_stored(index));
  const os::AsInvokingUser user;
  os::remove_tree(folder_ / value_file(name, old));
  if (index.empty()) os::remove_tree(folder_ / kSecretIndex);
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
