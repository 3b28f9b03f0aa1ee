#include "core/spec/checks.h"

#include <algorithm>

namespace slipway::spec {

Position Review::at(const std::string& one, const std::string& other) const {
  if (origins.given(one) != origins.given(other)) return at(origins.given(one) ? one : other);
  return std::max(at(one), at(other));
}

std::string Review::cite(const std::string& path, std::string_view value) const {
  const std::string field = path.ends_with(']') ? path.substr(0, path.rfind('[')) : path;
  return fmt::format("{} ({}{})", field, value, origins.given(path) ? "" : ", the default");
}

void check_across_fields(const Review& review) {
  if (review.spec.is_existing()) return check_existing(review);
  check_network(review, check_nodes(review));
  check_hosts(review);
  check_care(review);
  check_cloud(review);
  check_ports(review);
  check_releases(review);
  check_flags(review);
  check_addons(review);

  const BackupSpec& backup = review.spec.backup;
  if (review.sound("spec.backup") && backup.is_bucket() == backup.secret.empty()) {
    review.findings.add(review.at("spec.backup.to", "spec.backup.credentials"), "{}",
                        backup.is_bucket()
                            ? "a bucket in spec.backup.to needs spec.backup.credentials; add {secret: NAME}"
                            : "spec.backup.credentials is for a bucket, and spec.backup.to is a folder");
  }

  for (const auto& [field, webhook] :
       {std::pair{"spec.security.authenticationWebhook", &review.spec.security.authentication_webhook},
        std::pair{"spec.security.authorizationWebhook", &review.spec.security.authorization_webhook}}) {
    if (webhook->cluster_ca && webhook->ca_file)
      review.findings.add(review.at(field), "{} has both caFile and clusterCA; keep one", field);
  }
  const RolloutSpec& rollout = review.spec.rollout;
  if (review.spec.lists_hosts() && rollout.max_surge > 0) {
    review.findings.add(review.at("spec.rollout.maxSurge"),
                        "spec.rollout.maxSurge needs a provider that can make machines; remove it");
  }
  if (review.sound("spec.rollout") && rollout.max_unavailable + rollout.max_surge == 0) {
    review.findings.add(review.at("spec.rollout.maxUnavailable"),
                        "spec.rollout.maxUnavailable and maxSurge are both 0, so no node could be drained; raise one");
  }
}

}  // namespace slipway::spec
