// remove_tree() of adapters/os/files.h. It works through descriptors, so a link swapped in half-way cannot lead it
// elsewhere.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "adapters/os/files.h"
#include "base/error.h"

namespace slipway::os {
namespace {

// Tells apart even a bind mount of the same file system, which has the same device number.
std::string mount_id(const Fd& file) {
  const Strings fields = words(read_file(fmt::format("/proc/thread-self/fdinfo/{}", file.get())));
  for (size_t i = 0; i + 1 < fields.size(); ++i) {
    if (fields[i] == "mnt_id:") return fields[i + 1];
  }
  throw Error(ErrorKind::failed, "this kernel does not say which mount a file is on");
}

void remove_entry(const Fd& parent, const std::string& mount, const Path& path) {
  const Path name = path.filename();
  if (::unlinkat(parent.get(), name.c_str(), 0) == 0 || errno == ENOENT) return;
  if (errno != EISDIR) throw_errno("delete", path.native());
  const Fd folder(checked(::openat(parent.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), "open",
                          path.native()));
  if (mount_id(folder) != mount) {
    throw Error(ErrorKind::conflict, "{} is a mount point, and Slipway never deletes across one", path.native())
        .next("unmount it, then run the command again");
  }
  for (const std::string& child : list_directory(fmt::format("/proc/thread-self/fd/{}", folder.get()))) {
    remove_entry(folder, mount, path / child);
  }
  checked(::unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR), "delete", path.native());
}

}  // namespace

void remove_tree(const Path& path) {
  const Path parent_path = std::filesystem::absolute(path).parent_path();
  if (!os::exists(parent_path)) return;
  const Fd parent = open_file(parent_path, O_RDONLY | O_DIRECTORY);
  remove_entry(parent, mount_id(parent), path);
}

}  // namespace slipway::os
