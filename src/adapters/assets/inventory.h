// Everything that a spec's cluster is made of, with where each part came from. A bundle carries one of these.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "adapters/assets/cache.h"
#include "adapters/assets/report.h"
#include "adapters/assets/secrets.h"
#include "core/model/assets.h"
#include "core/model/spec.h"

namespace slipway::assets {

// The programs of one of the catalogue's assets. No origin holds a password.
struct Release {
  std::string asset;
  std::string origin;
  std::string override_sha256;  // of what an override's URL gave
  std::vector<Program> programs;
};

// All that the URL of a group's file gives, or something that an add-on is rendered from.
struct ListedFile {
  std::string path;
  std::string origin;
  std::string sha256;
};

struct ListedImage {
  std::string name;       // of a core image; empty for a static pod's or an add-on's
  std::string reference;  // in full, and not remapped
  std::string digest;     // of its manifest: "sha256:..."
  std::string sha256;     // of its OCI archive; empty if that was not fetched
};

struct Inventory {
  Version kubernetes;
  std::string architecture;
  std::vector<Release> releases;
  std::vector<Program> host_files;
  std::vector<ListedFile> files;
  std::vector<ListedImage> images;
};

// What the spec's add-ons need. The files are in the cache.
struct Extras {
  Strings tools;
  std::vector<ListedFile> files;
  std::set<std::string> images;
};

// How much to put in the cache beyond programs, core images and groups' files. Each includes those before it.
enum class Depth { names, pod_images, host_programs };

// It never asks the spec's imageRepository, which may yet have to be filled.
Inventory take_inventory(const Spec& spec, Depth depth, Cache& cache, const Report& report, const Secrets& secrets,
                         const Extras& extras = {});

}  // namespace slipway::assets
