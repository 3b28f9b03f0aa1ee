// Image names, completed as the kubelet and the CRI complete them, and moved to another repository.
#pragma once

#include <string>
#include <string_view>

namespace slipway::assets {

// It has a tag, a digest or both.
struct ImageName {
  std::string registry;  // HOST[:PORT]
  std::string path;
  std::string tag;
  std::string digest;  // "sha256:..."

  std::string repository() const { return registry + "/" + path; }
  std::string str() const;
};

// "busybox" is docker.io/library/busybox:latest. Throws an Error of kind `invalid` if no pod could use the name.
ImageName parse_image_name(std::string_view name);
// The same as text. The CRI drops a tag that comes with a digest, and so does this.
std::string full_image_name(std::string_view name);

// What nodes are to call an image: under `repository`, unless that is empty or it is there already, and pinned to
// `digest`, unless it has one of its own. With "reg.test/k8s", quay.io:8443/a/b:1 is reg.test/k8s/quay.io_8443/a/b:1.
std::string remap_image(std::string_view image, const std::string& repository, const std::string& digest = "");

}  // namespace slipway::assets
