#include "adapters/store/documents.h"

#include <sys/stat.h>

#include <algorithm>
#include <mutex>

#include "adapters/os/user.h"
#include "adapters/store/layout.h"
#include "adapters/store/s3/head.h"
#include "base/error.h"

namespace slipway::store {
namespace {

constexpr std::string_view kSuffix = ".json";
constexpr int kMostConflicts = 50;

std::string file_of(const std::string& key) {
  const Strings parts = split(key, '/');
  if (parts.size() != 2 || !std::ranges::all_of(parts, is_dns_label))
    throw Error(ErrorKind::invalid, "that is not a name which the store can hold");
  return fmt::format("service/{}{}", key, kSuffix);
}

class InFolder : public Documents {
 public:
  explicit InFolder(os::Path root) : root_(std::move(root)) {}

  Text read(const std::string& key) override {
    const os::AsInvokingUser user;
    return os::read_file_if_present(root_ / file_of(key));
  }

  void edit(const std::string& key, const std::function<void(Text&)>& change) override {
    const os::Path file = root_ / file_of(key);
    const std::scoped_lock own(mutex_);
    const os::AsInvokingUser user;
    os::make_directories(file.parent_path(), 0700);
    const os::Fd lock = os::lock_file(file.parent_path() / ".lock", 30s);
    if (!lock) throw Error(ErrorKind::unavailable, "another process keeps {} locked", file.parent_path().native());
    const Text before = os::read_file_if_present(file);
    Text after = before;
    change(after);
    if (after != before) after ? os::write_file(file, *after, 0600) : os::remove_tree(file);
  }

  void discard(const std::string& key) override {
    edit(key, [](Text& text) { text.reset(); });
  }

  StringMap versions(const std::string& kind) override {
    const os::AsInvokingUser user;
    StringMap found;
    for (const std::string& file : os::list_directory(root_ / "service" / kind)) {
      if (file.ends_with(kSuffix))
        note(found, file.substr(0, file.size() - kSuffix.size()), root_ / "service" / kind / file);
    }
    return found;
  }

  StringMap cluster_versions() override {
    const os::AsInvokingUser user;
    StringMap found;
    for (const std::string& name : os::list_directory(root_ / "clusters"))
      note(found, name, root_ / "clusters" / name / kRecord);
    return found;
  }

  WallClock::time_point now() override { return WallClock::now(); }

 private:
  static void note(StringMap& found, const std::string& name, const os::Path& file) {
    struct stat about {};
    if (is_dns_label(name) && ::stat(file.c_str(), &about) == 0)
      found[name] =
          fmt::format("{} {} {}.{}", about.st_ino, about.st_size, about.st_mtim.tv_sec, about.st_mtim.tv_nsec);
  }

  const os::Path root_;
  std::recursive_mutex mutex_;  // so that threads queue, where they would otherwise poll the file's lock
};

// A deletion cannot be made conditional, so an empty object stands for a document that is gone.
class InBucket : public Documents {
 public:
  explicit InBucket(const BucketAddress& address) : bucket_(address) {}

  Text read(const std::string& key) override { return text_of(bucket_.get(file_of(key))); }

  void edit(const std::string& key, const std::function<void(Text&)>& change) override {
    const std::string file = file_of(key);
    std::optional<s3::Object> object = bucket_.get(file);
    for (int attempt = 0; attempt < kMostConflicts; ++attempt) {
      Text after = text_of(object);
      change(after);
      if (after == text_of(object)) return;
      if (!is_checked_) bucket_.check_conditional_writes(), is_checked_ = true;
      if (bucket_.put_if(file, after.value_or(""), object ? object->etag : "")) return;
      object = bucket_.get(file);
      // The write was made, and its reply was lost.
      if (text_of(object) == after) return;
    }
    throw Error(ErrorKind::unavailable, "{} keeps being changed by others", bucket_.where(file));
  }

  void discard(const std::string& key) override { bucket_.remove(file_of(key)); }
  StringMap versions(const std::string& kind) override {
    return between("service/" + kind + "/", std::string(kSuffix));
  }
  StringMap cluster_versions() override { return between("clusters/", fmt::format("/{}", s3::kHead)); }
  WallClock::time_point now() override { return bucket_.now(); }

 private:
  static Text text_of(const std::optional<s3::Object>& object) {
    return object && !object->content.empty() ? Text(object->content) : std::nullopt;
  }

  StringMap between(const std::string& prefix, const std::string& suffix) {
    StringMap found;
    for (const auto& [key, etag] : bucket_.etags(prefix)) {
      if (key.size() <= prefix.size() + suffix.size() || !key.ends_with(suffix)) continue;
      const std::string name = key.substr(prefix.size(), key.size() - prefix.size() - suffix.size());
      if (is_dns_label(name)) found[name] = etag;
    }
    return found;
  }

  s3::Bucket bucket_;
  std::atomic<bool> is_checked_ = false;
};

}  // namespace

std::unique_ptr<Documents> open_documents(const Location& root) {
  if (root.bucket()) return std::make_unique<InBucket>(*root.bucket());
  return std::make_unique<InFolder>(root.folder().value());
}

}  // namespace slipway::store
