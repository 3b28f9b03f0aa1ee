#include "adapters/assets/apt.h"

#include <algorithm>

#include "adapters/assets/tools.h"
#include "adapters/http/outbound.h"
#include "base/error.h"

namespace slipway::assets {
namespace {

constexpr const char* kDebianKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg";

// The system's hooks would refresh its other caches as if its own lists had changed. Only a file can clear a list.
constexpr const char* kNoHooks =
    "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n";

}  // namespace

Distribution distribution() {
  Distribution found;
  for (std::string line : split(os::read_file_if_present("/etc/os-release").value_or(""), '\n')) {
    std::erase(line, '"');
    const Strings sides = split(line, '=');
    if (sides.size() == 2 && sides[0] == "ID") found.id = sides[1];
    if (sides.size() == 2 && sides[0] == "VERSION_CODENAME") found.codename = sides[1];
  }
  return found;
}

Apt::Apt(os::Path folder, const http::Outbound& outbound) : folder_(std::move(folder)) {
  for (const char* program : {"apt-get", "apt-cache", "dpkg-deb"}) {
    if (os::find_program(program)) continue;
    throw Error(ErrorKind::invalid, "the packages source needs {}, which is not on PATH", program)
        .next("set spec.assets.source to upstream");
  }
  os::make_directories(folder_ / "cache/archives/partial");
  os::write_file(folder_ / "apt.conf", kNoHooks, 0644, os::Durable::no);
  options_ = {{"Dir::Cache", folder_ / "cache"},
              {"Dir::Cache::pkgcache", "pkgcache.bin"},
              {"Dir::Cache::srcpkgcache", ""},
              {"Dir::State::status", "/dev/null"},  // what is installed may no longer be on offer
              {"Acquire::Languages", "none"},
              {"Acquire::IndexTargets::deb::DEP-11::DefaultEnabled", "false"},
              {"Acquire::IndexTargets::deb::Contents-deb::DefaultEnabled", "false"}};
  environment_ = http::outbound_environment(outbound, folder_);
  environment_["LC_ALL"] = "C";
  if (environment_.contains("SSL_CERT_FILE")) options_["Acquire::https::CaInfo"] = environment_["SSL_CERT_FILE"];
}

std::optional<Apt> Apt::for_suite(const os::Path& folder, const std::string& suite, const http::Outbound& outbound) {
  Apt apt(folder, outbound);
  const Distribution running = distribution();
  const std::string format = "$(REPO_URI) $(RELEASE) $(COMPONENT)";
  // Lists that were fetched say whose they are. Without them, go by the suite's name.
  std::string targets = apt.run("apt-get", {"indextargets", "--format", format, "Label: Debian"}).out;
  const bool labelled = !trim(targets).empty();
  if (!labelled && running.id == "debian") {
    targets = apt.run("apt-get", {"indextargets", "--no-release-info", "--format", format}).out;
  }
  for (const std::string& line : split(targets, '\n')) {
    const Strings fields = words(line);
    if (fields.size() != 3 || fields[2] != "main" || fields[0].starts_with("cdrom:")) continue;
    if (!labelled && !is_one_of(fields[1], {running.codename, "stable", "oldstable"})) continue;
    os::write_file(folder / "sources.list",
                   fmt::format("deb [signed-by={}] {} {} main\n", kDebianKeyring, fields[0], suite), 0600,
                   os::Durable::no);
    os::make_directories(folder / "empty");
    apt.options_["Dir::Etc::SourceList"] = folder / "sources.list";
    // The system's pins may well forbid this suite, to keep it from being installed.
    apt.options_["Dir::Etc::Preferences"] = folder / "no-preferences";
    apt.options_["Dir::Etc::SourceParts"] = apt.options_["Dir::Etc::PreferencesParts"] = folder / "empty";
    apt.options_["APT::Default-Release"] = "";
    return apt;
  }
  return std::nullopt;
}

os::Output Apt::run(const char* program, const Strings& arguments, const os::Path& directory) const {
  os::Command command{.argv = {program, "-c", folder_ / "apt.conf"}, .env = environment_, .directory = directory};
  for (const auto& [name, value] : options_) command.argv.insert(command.argv.end(), {"-o", name + "=" + value});
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  return os::run(command, 15min);
}

void Apt::refresh() {
  os::make_directories(folder_ / "lists/partial");
  options_["Dir::State::Lists"] = folder_ / "lists";
  refreshed_ = true;
  // One broken repository of a third party must not stop the rest, so a failure counts only if a package is missing.
  const os::Output output = run("apt-get", {"update", "-o", "APT::Update::Error-Mode=any"});
  if (output.code != 0) refresh_trouble_ = complaint(output);
}

Strings Apt::versions(const std::string& package) const {
  Strings found;
  for (const std::string& line : split(run("apt-cache", {"policy", package}).out, '\n')) {
    const Strings fields = words(line);
    if (fields.size() != 2) continue;
    // "Candidate: VERSION" comes before the table's rows of "VERSION PRIORITY".
    if (fields[0] == "Candidate:" && fields[1] != "(none)") found.push_back(fields[1]);
    if (!fields[0].ends_with(':') && parse_integer(fields[1])) found.push_back(fields[0]);
  }
  if (found.empty() && !refresh_trouble_.empty()) {
    throw Error(ErrorKind::unavailable, "apt could not fetch its package lists: {}", refresh_trouble_)
        .next("check the network and apt's sources, then try again");
  }
  return found;
}

os::Path Apt::unpack(const Strings& packages, const std::string& version) {
  Strings requests;
  for (const std::string& package : packages) requests.push_back(package + "=" + version);
  return download(requests, join(packages, ", "));
}

os::Path Apt::unpack_with_dependencies(const Strings& packages) {
  Strings arguments = {"install", "--print-uris", "-qq", "--no-install-recommends"};
  arguments.insert(arguments.end(), packages.begin(), packages.end());
  const os::Output output = run("apt-get", arguments);
  if (output.code != 0) {
    throw Error(ErrorKind::unavailable, "apt does not offer {}: {}", join(packages, ", "),
                refresh_trouble_.empty() ? complaint(output) : refresh_trouble_)
        .next("check the network and apt's sources, then try again");
  }
  Strings all;
  for (const std::string& line : split(output.out, '\n')) {
    // 'URL' PACKAGE_VERSION_ARCH.deb SIZE CHECKSUM
    if (const Strings fields = words(line); fields.size() > 2 && line.starts_with('\''))
      all.push_back(split(fields[1], '_').front());
  }
  return download(all, join(packages, ", "));
}

os::Path Apt::download(const Strings& requests, const std::string& label) {
  const os::Path place = folder_ / fmt::format("download-{}", ++downloads_);
  os::make_directories(place / "debs");
  Strings arguments = {"download"};
  arguments.insert(arguments.end(), requests.begin(), requests.end());
  if (const os::Output output = run("apt-get", arguments, place / "debs"); output.code != 0) {
    throw Error(ErrorKind::unavailable, "apt could not download {}: {}", label, complaint(output))
        .next("check the network and apt's sources, then try again");
  }
  for (const std::string& deb : os::list_directory(place / "debs")) {
    os::run_checked({.argv = {"dpkg-deb", "-x", place / "debs" / deb, place / "files"}}, 5min);
  }
  return place / "files";
}

}  // namespace slipway::assets
