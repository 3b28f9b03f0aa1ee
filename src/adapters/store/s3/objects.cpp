#include "adapters/store/s3/objects.h"

#include <set>

#include "adapters/store/claim.h"
#include "adapters/store/layout.h"
#include "adapters/store/s3/head.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/guarded.h"
#include "base/parallel.h"

namespace slipway::store::s3 {
namespace {

// The head is written every few seconds, so it is kept small.
constexpr size_t kLongestJournalTail = size_t{16} << 10;
constexpr int kMostRereads = 10;

std::string object_name(const std::string& file, const std::string& version) { return file + "@" + version; }

Strings objects_of(const Head& head, const std::string& file) {
  Strings names = head.files.contains(file) ? head.files.at(file) : Strings{};
  for (std::string& name : names) name = object_name(file, name);
  return names;
}

class BucketObjects : public Objects {
 public:
  BucketObjects(const BucketAddress& address, std::string folder, Duration lease)
      : bucket_(address), folder_(std::move(folder)), lease_(lease) {}

  std::string where(const std::string& file) const override { return bucket_.where(folder_ + file); }
  bool has(const std::string& file) override { return head().files.contains(file); }

  std::optional<std::string> read(const std::string& file) override {
    Head seen = head();
    std::string missing;
    for (int attempt = 0; attempt < kMostRereads; ++attempt) {
      if (!seen.files.contains(file)) return std::nullopt;
      const Strings names = objects_of(seen, file);
      // An object is never changed, and the record is read at every turn.
      if (auto known = record_.get(); file == kRecord && known.first == names) return std::move(known.second);
      if (auto content = join_objects(names, missing)) {
        if (file == kRecord) record_.set({names, *content});
        return file == kJournal ? *content + seen.journal_tail : content;
      }
      // A writer may have replaced it since the head was read.
      seen = read_head(bucket_, folder_);
      if (objects_of(seen, file) == names) break;
    }
    throw Error(ErrorKind::failed, "{} is missing, though {} names it", where(missing), kHead)
        .next("put it back from the bucket's earlier versions, or from a copy");
  }

  Strings list() override {
    Strings files;
    const Head current = head();
    for (const auto& [file, versions] : current.files) files.push_back(file);
    return files;
  }

  void lock(const std::string& holder, Takeover takeover) override {
    lock_.emplace(bucket_, folder_, holder, takeover, lease_);
  }

  std::optional<std::string> holder() override {
    const Head current = read_head(bucket_, folder_);
    return live_holder(current.claim, bucket_.now());
  }

  Fence fence() override { return lock_.value().fence(); }

  void raise_fence_above(int64_t epoch) override {
    lock_.value().change([&](Head& head) { head.fence.epoch = std::max(head.fence.epoch, epoch) + 1; });
  }

  void write(const std::string& file, const std::string& content) override {
    const std::scoped_lock lock(changing_);
    // So that a holder that has been paused does not even leave an object behind.
    fence();
    const std::string version = upload(file, content);
    if (file == kRecord) record_.set({{object_name(file, version)}, content});
    replace({file}, version);
  }

  void remove(const Strings& files) override {
    const std::scoped_lock lock(changing_);
    if (!files.empty()) replace(files, std::nullopt);
  }

  // Lines that gather while one request is under way all go in the next.
  void append_to_journal(const std::string& line) override {
    {
      const std::scoped_lock lock(queue_mutex_);
      queued_ += line;
    }
    const std::scoped_lock lock(changing_);
    const std::string lines = [&] {
      const std::scoped_lock queue_lock(queue_mutex_);
      return queued_;
    }();
    if (lines.empty()) return;
    lock_.value().change([&](Head& head) {
      Strings& versions = head.files[kJournal];
      head.journal_tail += lines;
      if (head.journal_tail.size() > kLongestJournalTail)
        versions.push_back(upload(kJournal, std::exchange(head.journal_tail, "")));
    });
    const std::scoped_lock queue_lock(queue_mutex_);
    queued_.erase(0, lines.size());
  }

  void sweep() override {
    const std::scoped_lock lock(changing_);
    Strings strays = objects_in(bucket_, folder_);
    // That the lock is held after the listing shows that no later holder's object is in it.
    std::set<std::string> named;
    lock_.value().change([&](Head& head) {
      for (const auto& [file, versions] : head.files) {
        for (const std::string& version : versions) named.insert(object_name(file, version));
      }
    });
    std::erase_if(strays, [&](const std::string& name) {
      return named.contains(name) || !(contains(name, ".json@") || contains(name, ".jsonl@"));
    });
    delete_objects(strays);
  }

 private:
  Head head() { return lock_ ? lock_->head() : read_head(bucket_, folder_); }

  std::optional<std::string> join_objects(const Strings& names, std::string& missing) {
    std::string content;
    for (const std::string& name : names) {
      const auto object = bucket_.get(folder_ + name);
      if (!object) {
        missing = name;
        return std::nullopt;
      }
      content += object->content;
    }
    return content;
  }

  // Returns the version. The epoch in it is for someone who must find the latest without a head.
  std::string upload(const std::string& file, const std::string& content) {
    std::string version = fmt::format("{}-{}", lock_.value().head().fence.epoch, to_hex(random_bytes(6)));
    bucket_.put(folder_ + object_name(file, version), content);
    return version;
  }

  // If this throws, the head may have changed or not, so both the old objects and the new stay.
  void replace(const Strings& files, const std::optional<std::string>& version) {
    Strings replaced;
    lock_.value().change([&](Head& head) {
      for (const std::string& file : files) {
        for (std::string& name : objects_of(head, file)) replaced.push_back(std::move(name));
        head.files.erase(file);
        if (version) head.files[file] = {*version};
        if (file == kJournal) head.journal_tail.clear();
      }
    });
    // A server whose reads lag can make the edit run again on its own result.
    if (version) std::erase(replaced, object_name(files.front(), *version));
    try {
      delete_objects(replaced);
    } catch (const Error&) {
      // The change is made. What is left is for sweep(), which does report a failure.
    }
  }

  void delete_objects(const Strings& names) {
    parallel_for(
        names.size(), [&](size_t i) { bucket_.remove(folder_ + names[i]); }, 8);
  }

  Bucket bucket_;
  const std::string folder_;
  const Duration lease_;
  std::mutex changing_;  // from an upload until the head names it
  std::mutex queue_mutex_;
  std::string queued_;
  Guarded<std::pair<Strings, std::string>> record_;  // its objects, and their content
  std::optional<HeadLock> lock_;
};

}  // namespace

std::unique_ptr<Objects> open_objects(const BucketAddress& address, const std::string& folder, Duration lease) {
  return std::make_unique<BucketObjects>(address, folder, lease);
}

}  // namespace slipway::store::s3
