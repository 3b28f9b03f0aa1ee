#include "adapters/store/folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "adapters/os/user.h"
#include "adapters/store/layout.h"
#include "adapters/store/lock.h"
#include "base/error.h"

namespace slipway::store {
namespace {

constexpr int kDeepest = 3;

class Folder : public Objects {
 public:
  Folder(os::Path folder, Duration lease) : folder_(std::move(folder)), lease_(lease) {}

  ~Folder() override {
    try {
      if (!lock_ || !files().empty()) return;
      lock_->dissolve();
      const os::AsInvokingUser user;
      ::rmdir(folder_.c_str());
    } catch (const Error&) {
      // The folder is another's by now, or is left empty.
    }
  }

  std::string where(const std::string& file) const override { return folder_ / file; }

  bool has(const std::string& file) override {
    const os::AsInvokingUser user;
    return os::exists(folder_ / file);
  }

  std::optional<std::string> read(const std::string& file) override {
    const os::AsInvokingUser user;
    auto text = os::read_file_if_present(folder_ / file);
    // That has a limit, and a journal has none.
    if (text && file == kJournal) *text += os::read_range(folder_ / file, std::ssize(*text), SIZE_MAX);
    return text;
  }

  Strings list() override { return files(); }

  void lock(const std::string& holder, Takeover takeover) override {
    lock_.emplace(folder_ / "locks", holder, takeover, lease_);
  }
  std::optional<std::string> holder() override { return Lock::holder_in(folder_ / "locks"); }
  Fence fence() override { return lock_.value().fence(); }
  void raise_fence_above(int64_t epoch) override { lock_.value().raise_above(epoch); }

  void write(const std::string& file, const std::string& content) override {
    lock_.value().write(folder_ / file, content);
  }

  void append_to_journal(const std::string& line) override {
    fence();
    const os::AsInvokingUser user;
    const os::Path path = folder_ / kJournal;
    const os::Fd file = os::open_file(path, O_WRONLY | O_CREAT | O_APPEND);
    os::write_all(file.get(), line, path.native());
    checked(::fdatasync(file.get()), "sync", path.native());
  }

  void remove(const Strings& files) override {
    for (const std::string& file : files) {
      lock_.value().remove(folder_ / file);
      const os::AsInvokingUser user;
      os::Path inner = os::Path(file).parent_path();
      while (!inner.empty() && ::rmdir((folder_ / inner).c_str()) == 0) inner = inner.parent_path();
    }
  }

  // Drafts are in their holder's folder, which the next holder removes.
  void sweep() override { fence(); }

 private:
  Strings files() const {
    const os::AsInvokingUser user;
    Strings found;
    collect("", 1, found);
    std::ranges::sort(found);
    return found;
  }

  // What is not JSON is not Slipway's, and "clusters" would be another store's.
  void collect(const std::string& inner, int depth, Strings& found) const {
    for (const std::string& name : os::list_directory(folder_ / inner)) {
      std::error_code absent;
      if (std::filesystem::is_directory(folder_ / inner / name, absent)) {
        if (depth < kDeepest && name != "locks" && name != "clusters") collect(inner + name + "/", depth + 1, found);
      } else if (name.ends_with(".json") || name == kJournal) {
        found.push_back(inner + name);
      }
    }
  }

  const os::Path folder_;
  const Duration lease_;
  std::optional<Lock> lock_;
};

}  // namespace

std::unique_ptr<Objects> open_folder(const os::Path& folder, Duration lease) {
  return std::make_unique<Folder>(folder, lease);
}

}  // namespace slipway::store
