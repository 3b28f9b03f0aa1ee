#include "node/host/packages.h"

#include "adapters/os/process.h"
#include "base/error.h"
#include "node/host/package_downloads.h"

namespace slipway::host {
namespace {

struct Package {
  std::string name;
  std::string version_flag;
  Version oldest;
};

const std::map<std::string, Package> kPackages = {{"haproxy", {"haproxy", "-v", {2, 6, 0}}},
                                                  {"nft", {"nftables", "--version", {1, 0, 1}}},
                                                  {"keepalived", {"keepalived", "--version", {2, 1, 0}}},
                                                  {"iptables", {"iptables", "--version", {}}}};

const std::vector<std::pair<std::string, std::string>> kInstallers = {
    {"apt-get", "install --yes --quiet --no-install-recommends -o DPkg::Lock::Timeout=600"},
    {"dnf", "install --assumeyes --setopt=install_weak_deps=False"},
    {"zypper", "--non-interactive install --no-recommends"}};

constexpr const char* kUseBundle = "use a bundle from `slipway asset bundle`, which carries them";

// The one that is installed, or else the one that apt would install.
std::optional<Version> version_of(const std::string& program, const Package& package) {
  if (os::find_program(program)) {
    const os::Output output = os::run({{program, package.version_flag}}, 30s);
    return Version::find(output.out + output.err);
  }
  if (!os::find_program("apt-cache")) return std::nullopt;
  const std::string policy = os::run({{"apt-cache", "policy", package.name}, {{"LC_ALL", "C"}}}, 2min).out;
  const size_t at = policy.find("Candidate:");
  return at == std::string::npos ? std::nullopt : Version::find(policy.substr(at, policy.find('\n', at) - at));
}

}  // namespace

void check_programs(const Strings& programs, Report& report) {
  for (const std::string& program : programs) {
    const Package& package = kPackages.at(program);
    if (!os::find_program(program)) {
      report.packages.push_back(package.name);
    }
    if (const auto version = version_of(program, package); version && *version < package.oldest) {
      report.problems.push_back(fmt::format("its {} {} is older than {}; upgrade its host programs, or {}", program,
                                            version->str(), package.oldest.str(), kUseBundle));
    }
  }
  if (!os::find_program("iptables") && !is_one_of("iptables", programs))
    report.warnings.emplace_back("it has no iptables, so a pod with a hostPort cannot start on it");
  // On an image-based system a package manager may be there, but /usr cannot be written.
  const auto installer =
      std::ranges::find_if(kInstallers, [](const auto& entry) { return os::find_program(entry.first).has_value(); });
  if (installer != kInstallers.end() && !os::exists("/run/ostree-booted")) report.package_manager = installer->first;
  if (os::exists("/sys/fs/selinux/enforce") && os::find_program("rpm") &&
      os::run({{"rpm", "--query", "container-selinux"}}, 1min).code != 0)
    report.packages.emplace_back("container-selinux");
  if (!report.packages.empty() && report.package_manager.empty()) {
    report.problems.push_back(fmt::format("it lacks {} and has no apt, dnf or zypper; install its host programs, or {}",
                                          join(report.packages, ", "), kUseBundle));
  }
}

void install_programs(const Installation& installation) {
  Report before;
  check_programs(installation.programs, before);
  if (!before.packages.empty() && !before.package_manager.empty()) {
    const std::string& manager = before.package_manager;
    os::Command command{.env = {{"DEBIAN_FRONTEND", "noninteractive"}}};
    if (const std::string& proxy = installation.proxy.reveal(); !proxy.empty()) {
      command.env.insert(
          {{"http_proxy", proxy}, {"https_proxy", proxy}, {"no_proxy", join(installation.no_proxy, ",")}});
    }
    command.argv = words(manager + " " +
                         std::ranges::find(kInstallers, manager, &std::pair<std::string, std::string>::first)->second);
    download_packages(command, before.packages, installation.download_timeout);
    command.argv.insert(command.argv.end(), before.packages.begin(), before.packages.end());
    with_context("cannot install " + join(before.packages, ", "), [&] { os::run_checked(command, 20min); });
    // Debian starts these as it installs them, and the agent runs its own.
    for (const std::string& service : words("haproxy keepalived")) {
      if (is_one_of(service, before.packages)) os::run({{"systemctl", "disable", "--now", service}}, 2min);
    }
  }
  Report after;
  check_programs(installation.programs, after);
  if (!after.packages.empty() && after.problems.empty())
    after.problems.push_back("it still lacks " + join(after.packages, ", "));
  if (!after.problems.empty()) throw Error(ErrorKind::failed, "{}", join(after.problems, "; "));
}

}  // namespace slipway::host
