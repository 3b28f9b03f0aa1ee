#include "core/spec/binding.h"
#include "core/spec/checks.h"

namespace slipway::spec {
namespace {

// The first with learners, which is how a member is added safely.
constexpr Version kOldestEtcd{3, 4, 0};

void check_supported(const Review& review, const std::string& path, std::optional<Version> version, Version oldest) {
  if (!version || !review.sound(path) || (*version >= oldest && version->major == oldest.major)) return;
  review.findings.add(review.at(path), "{}: {} is not supported; use {} or a later {}.x release", path, version->str(),
                      oldest.str(), oldest.major);
}

void check_set_once(const Review& review, const std::string& path, const std::string& override_path) {
  if (!review.origins.given(path) || !review.origins.given(override_path)) return;
  review.findings.add(review.at(path, override_path), "{} and {} set the same version; remove one of them", path,
                      override_path);
}

void check_override(const Review& review, const AssetOverride& asset, const std::string& path) {
  if (asset.name == "etcd") check_supported(review, path + ".version", asset.version, kOldestEtcd);
  if (asset.name == "etcd" || asset.name == "containerd") {
    check_set_once(review, "spec." + asset.name + ".version", path + ".version");
  }
  const bool no_version = !asset.version && review.sound(path + ".version");
  const bool no_url = asset.url.empty() && review.sound(path + ".url");
  const bool no_digest = asset.sha256.empty() && review.sound(path + ".sha256");
  const auto needs = [&](const char* given, const char* missing, const char* advice) {
    review.findings.add(review.at(path + given), "{}{} needs {}{}; {}", path, given, path, missing, advice);
  };
  if (!asset.url.empty()) {
    if (no_digest) needs(".url", ".sha256", "add what sha256sum prints for the file");
    if (no_version) needs(".url", ".version", "add the release that the file holds");
  } else if (no_url && !asset.sha256.empty()) {
    needs(".sha256", ".url", "add the URL, or remove the digest");
  } else if (no_url && no_version) {
    review.findings.add(review.at(path), "{} overrides nothing; give it a version, or a url with version and sha256",
                        path);
  }
}

}  // namespace

void check_releases(const Review& review) {
  const Spec& spec = review.spec;
  check_supported(review, "spec.kubernetes.version", spec.kubernetes.version, kOldestKubernetes);
  check_supported(review, "spec.etcd.version", spec.etcd.version, kOldestEtcd);
  for (size_t i = 0; i < spec.assets.overrides.size(); ++i) {
    check_override(review, spec.assets.overrides[i], item_path("spec.assets.overrides", i));
  }
}

}  // namespace slipway::spec
