// The exact programs and images that a cluster runs, each known by its digest.
#pragma once

#include <string>
#include <vector>

#include "base/version.h"

namespace slipway {

// One executable.
struct Program {
  std::string name;  // its file name, such as "kubelet" or "containerd-shim-runc-v2"
  Version version;
  std::string sha256;
  bool operator==(const Program&) const = default;
};

// An OCI archive that was assembled from programs.
struct Image {
  std::string name;       // "pause", "coredns" or "probe"
  std::string reference;  // what a pod names it by
  std::string sha256;     // of the archive
  bool operator==(const Image&) const = default;
};

struct AssetSet {
  std::string source;  // "upstream", "packages" or a mirror's URL
  std::vector<Program> programs;
  std::vector<Image> images;

  // Each throws when there is none of that name.
  const Program& program(std::string_view name) const;
  const Image& image(std::string_view name) const;
  bool operator==(const AssetSet&) const = default;
};

}  // namespace slipway
