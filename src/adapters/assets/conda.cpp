// fetch_from_conda() of sources.h: packages of conda-forge, installed into a scratch prefix and copied out.
#include <algorithm>
#include <set>

#include "adapters/assets/programs.h"
#include "adapters/assets/sources.h"
#include "adapters/assets/tools.h"
#include "adapters/http/outbound.h"
#include "base/error.h"

namespace slipway::assets {
namespace {

// Assets that can share a prefix, since solving is slow and each prefix needs a solve.
struct Batch {
  std::vector<Wanted> assets;
  StringMap requirements;  // by package
};

std::vector<Batch> in_batches(const std::vector<Wanted>& list) {
  std::vector<Batch> batches;
  for (const Wanted& wanted : list) {
    const std::string& package = wanted.asset->conda_package;
    const std::string requirement = wanted.pinned ? package + "==" + wanted.version.str() : package;
    // The Kubernetes packages constrain each other to one release, even without their dependencies.
    auto batch = std::ranges::find_if(batches, [&](const Batch& other) {
      return std::ranges::none_of(other.assets, [&](const Wanted& member) {
        return member.pinned && wanted.pinned && member.version != wanted.version;
      });
    });
    if (batch == batches.end()) batch = batches.emplace(batches.end());
    batch->assets.push_back(wanted);
    batch->requirements[package] = requirement;
  }
  return batches;
}

os::Output run_client(const os::Path& client, const http::Outbound& outbound, const Strings& arguments,
                      Duration limit) {
  const os::TempDir folder;
  os::Command command{.argv = {client}, .env = http::outbound_environment(outbound, folder.path())};
  command.env.insert({{"CONDA_REGISTER_ENVS", "false"}, {"NO_COLOR", "1"}});
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  command.argv.insert(command.argv.end(), {"--override-channels", "-c", "conda-forge"});
  return os::run(command, limit);
}

// The clients shape their JSON differently, but each gives a record a line `"version": "X"`.
std::set<Version> versions_offered(const os::Path& client, const http::Outbound& outbound, const std::string& package) {
  std::set<Version> versions;
  for (const std::string& line : split(run_client(client, outbound, {"search", package, "--json"}, 5min).out, '\n')) {
    if (!trim(line).starts_with("\"version\":")) continue;
    if (const auto version = Version::find(line)) versions.insert(*version);
  }
  return versions;
}

// From the name of its record: PACKAGE-VERSION-BUILD.json.
std::optional<Version> version_installed(const os::Path& prefix, const std::string& package) {
  for (const std::string& record : os::list_directory(prefix / "conda-meta")) {
    if (!record.starts_with(package + "-")) continue;
    if (const auto version = Version::parse(split(record.substr(package.size() + 1), '-').front())) return version;
  }
  return std::nullopt;
}

[[noreturn]] void explain_failure(const os::Path& client, const http::Outbound& outbound, const Batch& batch,
                                  const os::Output& output) {
  for (const Wanted& wanted : batch.assets) {
    if (!wanted.pinned) continue;
    const std::set<Version> offered = versions_offered(client, outbound, wanted.asset->conda_package);
    if (offered.empty()) break;
    if (!offered.contains(wanted.version)) throw not_offered(wanted, "conda-forge", offered);
  }
  throw Error(ErrorKind::unavailable, "{} could not fetch packages from conda-forge: {}", client.filename().native(),
              complaint(output))
      .next("check the network and try again, or set spec.assets.source to upstream");
}

}  // namespace

std::optional<os::Path> conda_client() {
  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (auto path = os::find_program(name)) return path;
  }
  return std::nullopt;
}

void fetch_from_conda(const std::vector<Wanted>& list, Cache& cache, const Report& report, const Deliver& deliver) {
  const auto client = conda_client();
  if (!client) {
    throw Error(ErrorKind::invalid, "the packages source needs micromamba, mamba or conda, and none is on PATH")
        .next("install one, or set spec.assets.source to upstream");
  }
  for (const Batch& batch : in_batches(list)) {
    const os::TempDir scratch = cache.scratch();
    const os::Path prefix = scratch.path() / "prefix";
    Strings requirements;
    for (const auto& [package, requirement] : batch.requirements) requirements.push_back(requirement);
    report.progress(fmt::format("fetching {} from conda-forge", join(requirements, ", ")));

    Strings arguments = {"create", "--yes", "--no-deps", "--prefix", prefix};
    arguments.insert(arguments.end(), requirements.begin(), requirements.end());
    const os::Output output = run_client(*client, cache.outbound(), arguments, 30min);
    for (const Wanted& wanted : batch.assets) {
      const Asset& asset = *wanted.asset;
      // With --no-deps, a client may succeed without installing what was asked for.
      const auto version = version_installed(prefix, asset.conda_package);
      if (output.code != 0 || !version || (wanted.pinned && version != wanted.version)) {
        explain_failure(*client, cache.outbound(), batch, output);
      }
      deliver(wanted, {with_context("conda-forge's " + asset.conda_package,
                                    [&] { return take_from_folder(asset, *version, prefix, cache); })});
    }
  }
}

}  // namespace slipway::assets
