#include "adapters/assets/programs.h"

#include <elf.h>

#include "adapters/assets/tar.h"
#include "adapters/os/process.h"
#include "base/error.h"

namespace slipway::assets {
namespace {

constexpr int64_t kLargestProgram = int64_t{2} << 30;

Strings all_programs(const Asset& asset) {
  Strings names = asset.programs;
  names.insert(names.end(), asset.optional_programs.begin(), asset.optional_programs.end());
  return names;
}

std::vector<Program> in_order(const Asset& asset, const Version& version, const StringMap& digests) {
  std::vector<Program> programs;
  for (const std::string& name : all_programs(asset)) {
    if (digests.contains(name)) {
      programs.push_back({name, version, digests.at(name)});
    } else if (is_one_of(name, asset.programs)) {
      throw Error(ErrorKind::invalid, "it holds no program named {}", name)
          .next(fmt::format("give {} a tar archive that holds {}, in spec.assets.overrides", asset.name,
                            join(asset.programs, ", ")));
    }
  }
  return programs;
}

}  // namespace

std::vector<Program> take_from_folder(const Asset& asset, const Version& version, const os::Path& root, Cache& cache) {
  StringMap digests;
  for (const std::string& name : all_programs(asset)) {
    for (const std::string& folder : asset.folders) {
      // A package's link may be absolute, and would then lead to the host's own program.
      std::error_code absent;
      if (!is_regular_file(std::filesystem::symlink_status(root / folder / name, absent))) continue;
      digests[name] = cache.add_file(root / folder / name);
      break;
    }
  }
  return in_order(asset, version, digests);
}

std::vector<Program> take_from_archive(const Asset& asset, const Version& version, const os::Path& tar, Cache& cache) {
  const Strings names = all_programs(asset);
  StringMap digests;
  StringMap paths;
  TarReader reader(tar);
  while (const auto member = reader.next()) {
    const std::string name = os::Path(member->path).filename();
    if (member->type != TarMember::Type::file || !is_one_of(name, names)) continue;
    if (member->size > kLargestProgram) throw Error(ErrorKind::invalid, "its {} is over 2 GiB", member->path);
    const std::string sha256 = cache.add([&](const Sink& sink) { reader.read(sink); });
    // A release may also hold a completion script or a sample of the same name.
    const bool runs = is_executable(cache.verified(sha256));
    if (digests.contains(name) && digests[name] != sha256 && is_executable(cache.verified(digests[name]))) {
      if (!runs) continue;
      throw Error(ErrorKind::invalid, "it holds two programs named {}: {} and {}", name, paths[name], member->path)
          .next("use an archive for one platform");
    }
    digests[name] = sha256;
    paths[name] = member->path;
  }
  return in_order(asset, version, digests);
}

std::vector<Program> take_executable(const Asset& asset, const Version& version, const os::Path& file, Cache& cache) {
  return in_order(asset, version, {{asset.programs.front(), cache.add_file(file)}});
}

bool is_executable(const os::Path& file) {
  const std::string start = os::read_file(file, SELFMAG);
  return start == ELFMAG || start.starts_with("#!");
}

std::optional<Version> ask_version(const Asset& asset, const os::Path& program) {
  os::Command command{.argv = {program}};
  command.argv.insert(command.argv.end(), asset.version_args.begin(), asset.version_args.end());
  std::optional<Version> version;
  poll_until(5s, [&] {
    try {
      const os::Output output = os::run(command, 30s);
      // The CNI plugins answer on stderr, and go on to list the protocol's versions.
      const std::string& said = output.out.empty() ? output.err : output.out;
      if (output.code == 0) version = Version::find(said.substr(0, said.find('\n')));
      return true;
    } catch (const Error& error) {
      // A child that another thread has just forked still holds the descriptor that wrote the program.
      return error.cause() != Cause::program_busy;
    }
  });
  return version;
}

}  // namespace slipway::assets
