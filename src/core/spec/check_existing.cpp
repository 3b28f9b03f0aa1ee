#include <algorithm>

#include "core/spec/checks.h"
#include "core/spec/fields.h"

namespace slipway::spec {

void check_existing(const Review& review) {
  for (const std::string& path : declared_paths()) {
    const std::string parent = path.substr(0, path.rfind('.'));
    const bool is_idle = parent == "spec.provider"
                             ? path != "spec.provider.existing"
                             : is_one_of(parent, {"spec", "spec.kubernetes", "spec.dns"}) && !is_for_existing(path);
    if (is_idle && path != parent && review.origins.given(path))
      review.findings.add(review.at(path), "{} has no effect on a cluster that was built elsewhere; remove it", path);
  }
  for (size_t i = 0; i < review.spec.hooks.size(); ++i) {
    const HookPoint point = review.spec.hooks[i].at;
    if (point != HookPoint::before_node && point != HookPoint::after_node) continue;
    const std::string path = item_path("spec.hooks", i) + ".at";
    review.findings.add(review.at(path),
                        "{}: Slipway changes no node of a cluster that was built elsewhere; choose "
                        "another point",
                        path);
  }
  check_releases(review);
  check_addons(review);
}

}  // namespace slipway::spec
