#include "node/host/ledger.h"

#include <fcntl.h>
#include <unistd.h>

#include <mutex>

#include "adapters/os/process.h"
#include "base/encoding.h"
#include "core/codec/fields.h"
#include "core/model/layout.h"
#include "node/host/items.h"
#include "node/host/state_file.h"

namespace slipway::host {

struct Claim {
  std::string kind;     // an Item's, or "folder"
  std::string written;  // what Item::read() gives while it is ours
  std::string before;   // a sysctl's value, or the path of a copy of the file
  bool operator==(const Claim&) const = default;
};
SLIPWAY_FIELDS(Claim, kind, written, before)

namespace {

namespace fs = std::filesystem;
using Claims = std::map<std::string, Claim>;  // by path

const std::string kLedger = layout::kData + "/ledger.json";
std::mutex mutex;
// The kernel may spell a sysctl otherwise than it was written. By path and value.
std::map<std::pair<std::string, std::string>, std::string> spellings;

bool holds(const std::string& path, const std::string& wanted, const std::string& now) {
  const auto spelling = spellings.find({path, wanted});
  return now == wanted || (spelling != spellings.end() && spelling->second == now);
}

bool is_own(const std::string& path) {
  return path.starts_with(layout::kData + "/") || path.starts_with(layout::kConfig + "/");
}

void copy_whole(const std::string& from, const std::string& to) {
  os::make_directories(os::Path(to).parent_path(), 0700);
  os::run_checked({{"cp", "--archive", "--remove-destination", "--no-target-directory", "--", from, to}}, 5min);
}

void claim(const Item& item, Claims& claims) {
  if (!claims.contains(item.path)) {
    std::error_code absent;
    const fs::file_status status = fs::symlink_status(item.path, absent);
    std::string before;
    if (item.kind == "sysctl") {
      // One that is not there yet is claimed once its module has been loaded.
      if (!fs::exists(status)) return;
      before = item.read();
    } else if (item.kind != "block" && fs::exists(status) && !is_own(item.path)) {
      if (!fs::is_regular_file(status) && !fs::is_symlink(status))
        throw Error(ErrorKind::failed, "{} is not a file", item.path);
      before = layout::kData + "/originals/" + sha256_hex(item.path).substr(0, 16);
      copy_whole(item.path, before);
      ::syncfs(os::open_file(layout::kData, O_RDONLY).get());
    }
    for (os::Path folder = os::Path(item.path).parent_path(); !os::exists(folder); folder = folder.parent_path())
      claims[folder] = {"folder"};
    claims[item.path].before = before;
  }
  claims[item.path].kind = item.kind;
  claims[item.path].written = item.wanted;
}

// Returns whether the claim has ended.
bool release(const std::string& path, const Claim& held, const std::vector<Item>& wanted) {
  if (held.kind == "folder") {
    if (std::ranges::any_of(wanted, [&](const Item& item) { return item.path.starts_with(path + "/"); })) return false;
    return ::rmdir(path.c_str()) == 0 || errno == ENOENT;
  }
  const Item item{held.kind, path, held.before};
  const std::string now = item.read();
  if (held.kind == "block") {
    if (!now.empty()) item.write();
  } else if (held.kind == "sysctl") {
    if (holds(path, held.written, now) && now != held.before) item.write();
  } else if (now.empty() || without_mode(now) == without_mode(held.written) || is_own(path)) {
    held.before.empty() ? os::remove_tree(path) : copy_whole(held.before, path);
  }
  if (held.kind != "sysctl" && !held.before.empty()) os::remove_tree(held.before);
  return true;
}

}  // namespace

Strings settle(const NodeConfig& config) {
  const std::scoped_lock lock(mutex);
  Claims saved = read_state<Claims>(kLedger).value_or(Claims{});
  Claims claims = saved;
  const auto save = [&] {
    if (claims != saved) write_state(kLedger, encode_stored(saved = claims));
  };
  Strings failures;
  const auto attempt = [&](const std::function<void()>& action) {
    try {
      return action(), true;
    } catch (const Error& error) {
      return failures.emplace_back(error.what()), false;
    }
  };

  std::vector<Item> wanted = items_of(config);
  const std::optional<std::string> resolver_before = os::read_file_if_present(layout::kResolvedConfig);
  // Backwards, so that a folder comes after what is in it.
  for (auto entry = saved.rbegin(); entry != saved.rend(); ++entry) {
    const auto item = std::ranges::find(wanted, entry->first, &Item::path);
    if (item != wanted.end() && item->kind == entry->second.kind) continue;
    attempt([&] {
      if (release(entry->first, entry->second, wanted)) claims.erase(entry->first);
    });
  }
  std::erase_if(wanted, [&](const Item& item) { return !attempt([&] { claim(item, claims); }); });
  save();
  for (const Item& item : wanted) {
    attempt([&] {
      if (holds(item.path, item.wanted, item.read())) return;
      item.write();
      if (item.kind == "sysctl") spellings[{item.path, item.wanted}] = item.read();
    });
  }
  if (os::read_file_if_present(layout::kResolvedConfig) != resolver_before)
    attempt([] { os::run_checked({{"systemctl", "try-restart", "systemd-resolved"}}, 1min); });
  return failures;
}

void check_ledger() { read_state<Claims>(kLedger); }

Strings drift_from(const NodeConfig& config) {
  const std::scoped_lock lock(mutex);
  Strings drift;
  for (const Item& item : items_of(config)) {
    // Network add-ons install their own builds of these.
    if (!config.network.builtin && item.path.starts_with(layout::kCniBin + "/") && os::exists(item.path)) continue;
    if (!holds(item.path, item.wanted, item.read()) || !os::exists(item.path))
      drift.push_back(item.path + (os::exists(item.path) ? " was changed" : " is missing"));
  }
  return drift;
}

}  // namespace slipway::host
