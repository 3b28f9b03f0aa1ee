#include "node/host/state_file.h"

#include <mutex>

#include "base/error.h"
#include "base/log.h"

namespace slipway::host {
namespace {

std::mutex state_mutex;

// Every release's reset deletes what is named "slipway-*", so no copy outlives its node.
os::Path copy_path(const os::Path& file) { return file.parent_path() / "slipway-copies" / file.filename(); }

// The file is durable, and the next read makes the copy again.
void keep_copy(const os::Path& file, const std::string& text) {
  try {
    os::update_file(copy_path(file), text, 0600);
  } catch (const Error&) {
    // The disk is most likely full. No copy is better than an old one.
    std::error_code ignored;
    std::filesystem::remove(copy_path(file), ignored);
  }
}

}  // namespace

void read_state_text(const os::Path& file, const std::function<void(const std::string&)>& take) {
  const std::scoped_lock lock(state_mutex);
  const auto is_whole = [&](const std::optional<std::string>& text) {
    try {
      if (text) take(*text);
      return text.has_value();
    } catch (const Error& error) {
      // A newer format is no damage.
      if (error.kind() != ErrorKind::failed) throw;
      return false;
    }
  };
  const auto text = os::read_file_if_present(file);
  if (is_whole(text)) return keep_copy(file, *text);
  const auto copy = os::read_file_if_present(copy_path(file));
  if (!is_whole(copy)) return;
  try {
    os::write_file(file, *copy, 0600);
    log("{} was {}, and is written again from its copy", file.native(), text ? "damaged" : "missing");
  } catch (const Error& error) {
    log("{}", error.what());
  }
}

void write_state(const os::Path& file, const std::string& text, mode_t mode) {
  const std::scoped_lock lock(state_mutex);
  os::update_file(file, text, mode, os::Durable::yes);
  keep_copy(file, text);
}

void remove_state(const os::Path& file) {
  const std::scoped_lock lock(state_mutex);
  os::remove_tree(copy_path(file));
  os::remove_tree(file);
}

}  // namespace slipway::host
