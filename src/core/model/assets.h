// The exact programs and images that a cluster runs, each known by its digest.
#pragma once

#include <string>
#include <vector>

#include "base/text.h"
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

// What is usually the host's own package.
inline const Strings kHostPrograms = {"haproxy", "nft", "keepalived"};
inline const std::string kHostLoader = "ld.so";

struct AssetSet {
  std::string source;  // "upstream", "packages", a mirror's URL or a bundle's path
  std::vector<Program> programs;
  std::vector<Image> images;
  // From a bundle: kHostPrograms, their loader as kHostLoader, and their libraries by the names that they are loaded
  // by.
  std::vector<Program> host_files;
  StringMap downloads;   // the digest of each group's file that comes from a URL, by GroupFile::download_key()
  StringMap pod_images;  // what nodes are to pull for an image of a static pod, where that is not as the spec has it

  // Each throws when there is none of that name.
  const Program& program(std::string_view name) const;
  const Image& image(std::string_view name) const;
  // A cluster that was built elsewhere has kubectl and nothing else.
  bool is_client_only() const { return programs.size() == 1; }
  Version kubernetes() const { return program(is_client_only() ? "kubectl" : "kube-apiserver").version; }
  bool operator==(const AssetSet&) const = default;
};

}  // namespace slipway
