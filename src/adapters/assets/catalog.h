// catalog/assets.yaml as values, and what a spec asks of it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/spec.h"

namespace slipway::assets {

// A newer release than the running distribution may have, and the Debian suite that has one.
struct Preference {
  Version at_least;
  std::string suite;
  std::string otherwise;  // what is lost without it
};

// Programs that are released together.
struct Asset {
  std::string name;
  Strings programs;
  Strings optional_programs;
  Strings version_args;  // make the first program print its version

  std::string url;  // patterns, with ${name}, ${version} and ${arch}
  std::string checksums;
  bool archive = false;

  std::string conda_package;  // it has either this or Debian packages
  Strings debian_packages;
  Strings folders;  // where the packages put the programs
  Version oldest;
  std::optional<Preference> prefer;

  std::optional<Version> version;  // a tool's, which is the same for every Kubernetes
};

struct Catalog {
  std::map<Version, std::map<std::string, Version>> minors;  // by MAJOR.MINOR.0, then by asset
  std::vector<Asset> assets;
  std::vector<Asset> tools;
};

const Catalog& catalog();

// The catalogue's minor for a Kubernetes release: its own, or the nearest.
Version nearest_minor(const Version& kubernetes);

// One asset as a spec asks for it.
struct Wanted {
  const Asset* asset = nullptr;
  Version version;
  bool pinned = false;  // whether the spec demands `version`, or the catalogue only suggests it
  std::string url;      // an override's, with its digest
  std::string sha256;
};

// Every asset, in the catalogue's order.
std::vector<Wanted> wanted_by(const Spec& spec);
Wanted wanted_tool(const Spec& spec, const std::string& name);

// "amd64" or "arm64": this binary's own, which its nodes run too.
std::string architecture();

}  // namespace slipway::assets
