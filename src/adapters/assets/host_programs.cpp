#include "adapters/assets/host_programs.h"

#include <sys/stat.h>

#include <algorithm>

#include "adapters/assets/apt.h"
#include "adapters/assets/catalog.h"
#include "adapters/assets/elf.h"
#include "adapters/assets/tools.h"

namespace slipway::assets {
namespace {

const Strings kPackages = {"haproxy", "nftables", "keepalived"};
const Strings kProgramFolders = {"usr/sbin", "sbin", "usr/bin"};
// glibc loads it when a thread ends, though no program need name it.
constexpr const char* kUnwinder = "libgcc_s.so.1";
constexpr const char* kInstallThem = "install the packages haproxy, nftables and keepalived on this host";

Strings library_folders() {
  const std::string triplet = architecture() == "amd64" ? "x86_64-linux-gnu" : "aarch64-linux-gnu";
  return {"lib/" + triplet, "usr/lib/" + triplet, "lib64", "usr/lib64", "lib", "usr/lib"};
}

std::optional<os::Path> find_in(const os::Path& root, const Strings& folders, const std::string& name) {
  for (const std::string& folder : folders) {
    std::error_code absent;
    os::Path file = std::filesystem::canonical(root / folder / name, absent);
    // A package's link may be absolute, and would then lead to the host's own file.
    if (is_regular_file(file, absent) && file.native().starts_with(std::filesystem::canonical(root).native()))
      return file;
  }
  return std::nullopt;
}

// Each file by the name that nodes will give it.
std::map<std::string, os::Path> closure_in(const os::Path& root) {
  std::map<std::string, os::Path> files;
  Strings unread;
  const auto add = [&](const std::string& as, const Strings& folders, const std::string& name) {
    if (files.contains(as)) return;
    const auto file = find_in(root, folders, name);
    if (!file)
      throw Error(ErrorKind::failed, "the host programs need {}, which was not found", name).next(kInstallThem);
    files[as] = *file;
    unread.push_back(as);
  };
  for (const std::string& name : kHostPrograms) add(name, kProgramFolders, name);
  const std::string loader = os::Path(linkage_of(files.at("nft")).loader).filename();
  add(kHostLoader, library_folders(), loader);
  add(kUnwinder, library_folders(), kUnwinder);
  while (!unread.empty()) {
    const Linkage linkage = linkage_of(files.at(unread.back()));
    unread.pop_back();
    // The running loader answers to its own name.
    for (const std::string& name : linkage.libraries) {
      if (name != loader) add(name, library_folders(), name);
    }
  }
  return files;
}

os::Path unpack_packages(const os::Path& folder, const http::Outbound& outbound, const Report& report) {
  if (!os::find_program("apt-get"))
    throw Error(ErrorKind::invalid, "a bundle carries {}", join(kHostPrograms, ", ")).next(kInstallThem);
  report.progress(fmt::format("fetching {} with apt", join(kPackages, ", ")));
  Apt apt(folder, outbound);
  try {
    return apt.unpack_with_dependencies(kPackages);
  } catch (const Error& error) {
    // The system's lists are missing, or name files that the mirror has dropped.
    if (error.kind() != ErrorKind::unavailable) throw;
  }
  apt.refresh();
  return apt.unpack_with_dependencies(kPackages);
}

Version version_from(const os::Path& folder, const std::string& name) {
  const os::Output output =
      os::run({{folder / kHostLoader, "--inhibit-cache", "--library-path", folder, folder / name, "-v"}}, 30s);
  if (const auto version = Version::find(output.out + output.err); version && output.code == 0) return *version;
  throw Error(ErrorKind::failed, "{} does not run with the libraries that were gathered: {}", name, complaint(output))
      .next("make the bundle on a host that has its distribution's own build");
}

}  // namespace

std::vector<Program> gather_host_programs(Cache& cache, const Report& report) {
  const os::TempDir scratch = cache.scratch();
  // apt keeps its unprivileged sandbox only for folders that it can reach.
  ::chmod(scratch.path().c_str(), 0755);
  const bool installed = std::ranges::all_of(
      kHostPrograms, [](const std::string& name) { return find_in("/", kProgramFolders, name).has_value(); });
  const os::Path together = scratch.path() / "together";
  os::make_directories(together);
  std::vector<Program> files;
  for (const auto& [name, path] :
       closure_in(installed ? "/" : unpack_packages(scratch.path() / "apt", cache.outbound(), report))) {
    files.push_back({name, {}, cache.add_file(path)});
    os::link_or_copy(cache.verified(files.back().sha256), together / name);
  }
  for (Program& file : files) {
    if (is_one_of(file.name, kHostPrograms)) file.version = version_from(together, file.name);
  }
  return files;
}

}  // namespace slipway::assets
