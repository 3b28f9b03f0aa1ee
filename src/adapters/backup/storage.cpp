#include "adapters/backup/storage.h"

#include <algorithm>

#include "adapters/os/process.h"
#include "adapters/store/s3/bucket.h"
#include "adapters/store/s3/settings.h"
#include "base/error.h"

namespace slipway::backup {
namespace {

using store::s3::Bucket;

const std::string kSuffix = ".age";

class FolderStorage : public BackupStorage {
 public:
  explicit FolderStorage(os::Path folder) : folder_(std::move(folder)) {}

  std::string where(const std::string& file) const override { return folder_ / file; }

  std::map<std::string, int64_t> sizes() override {
    std::map<std::string, int64_t> found;
    for (const std::string& name : os::list_directory(folder_)) found[name] = os::size_of(folder_ / name);
    return found;
  }

  bool has(const std::string& file) override { return os::exists(folder_ / file); }

  void put(const std::string& file, const os::Path& from, const std::stop_token&) override {
    os::make_directories(folder_, 0700);
    os::write_pieces(folder_ / file, [&](const auto& sink) { os::read_chunks(from, sink); });
  }

  void get(const std::string& file, const std::function<void(std::string_view)>& sink) override {
    if (!os::exists(folder_ / file)) throw Error(ErrorKind::invalid, "there is no such file");
    os::read_chunks(folder_ / file, sink);
  }

  void remove(const std::string& file) override { os::remove_tree(folder_ / file); }

 private:
  os::Path folder_;
};

class BucketStorage : public BackupStorage {
 public:
  template <typename... Settings>
  explicit BucketStorage(Settings&&... settings) : bucket_(std::forward<Settings>(settings)...) {}

  std::string where(const std::string& file) const override { return bucket_.where(file); }
  std::map<std::string, int64_t> sizes() override { return bucket_.sizes(""); }

  bool has(const std::string& file) override { return bucket_.sizes(file).contains(file); }

  void put(const std::string& file, const os::Path& from, const std::stop_token& stop) override {
    bucket_.upload(file, from, stop);
    if (bucket_.sizes(file)[file] != os::size_of(from))
      throw Error(ErrorKind::failed, "{} was written, but the bucket does not list it whole", where(file));
  }

  void get(const std::string& file, const std::function<void(std::string_view)>& sink) override {
    bucket_.download(file, sink);
  }

  void remove(const std::string& file) override { bucket_.remove(file); }

 private:
  Bucket bucket_;
};

// A server that has no regions takes this one, and AWS answers with the right one.
store::BucketAddress address_of(const std::string& url, const store::s3::Environment& environment) {
  return store::s3::parse_address(
      url,
      [&](const char* name) {
        const std::string value = environment(name);
        return value.empty() && std::string_view(name) == "AWS_DEFAULT_REGION" ? "us-east-1" : value;
      },
      "the bucket");
}

}  // namespace

std::unique_ptr<BackupStorage> folder_storage(const os::Path& folder) {
  return std::make_unique<FolderStorage>(folder);
}

std::unique_ptr<BackupStorage> spec_storage(const BackupSpec& spec, const Secret& credentials,
                                            const http::Outbound& outbound) {
  if (!spec.is_bucket()) return folder_storage(spec.to);
  const std::string text(trim(credentials.reveal()));
  const size_t colon = text.find(':');
  return std::make_unique<BucketStorage>(
      address_of(spec.to, [](const char*) { return std::string(); }),
      store::s3::Credentials{text.substr(0, colon), Secret(text.substr(colon + 1)), Secret(),
                             "the credentials in the secret " + spec.secret},
      outbound);
}

Place place_at(const std::string& typed) {
  if (!lower(typed).starts_with("s3://")) {
    const os::Path path = std::filesystem::absolute(typed);
    std::error_code absent;
    if (std::filesystem::is_directory(path, absent)) return {folder_storage(path), ""};
    return {folder_storage(path.parent_path()), path.filename()};
  }
  const size_t query = std::min(typed.find('?'), typed.size());
  const size_t slash = typed.rfind('/', query);
  const size_t key = slash < std::string_view("s3://").size() ? query : slash + 1;
  return {std::make_unique<BucketStorage>(address_of(typed.substr(0, key) + typed.substr(query), os::environment)),
          typed.substr(key, query - key)};
}

std::string file_name(const std::string& cluster, const BackupEntry& entry) {
  return join({cluster, entry.cluster_id, std::to_string(entry.era), entry.time, entry.node, entry.kind}, "_") +
         kSuffix;
}

std::vector<BackupEntry> entries_on(BackupStorage& storage) {
  std::vector<BackupEntry> entries;
  for (const auto& [file, size] : storage.sizes()) {
    if (!file.ends_with(kSuffix) || contains(file, "/")) continue;
    const Strings parts = split(file.substr(0, file.size() - kSuffix.size()), '_');
    if (const auto era = parts.size() == 6 ? parse_integer(parts[2]) : std::nullopt)
      entries.push_back({file, storage.where(file), size, parts[1], *era, parts[3], parts[4], parts[5]});
  }
  std::ranges::stable_sort(entries, {}, &BackupEntry::time);
  return entries;
}

void prune(BackupStorage& storage, const BackupEntry& newest, const Retention& retention) {
  for (const std::string& file : surplus_backups(entries_on(storage), newest, retention)) storage.remove(file);
}

}  // namespace slipway::backup
