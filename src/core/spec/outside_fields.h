// The fields that name services outside the cluster: registries, a proxy, a bucket, an identity provider and webhooks.
#pragma once

#include "core/spec/binding.h"

namespace slipway::spec {

Binding credentials(std::string& secret);
Binding image_repository(std::string& value);
Binding registry(Registry& spec);
Binding http_proxy(HttpProxySpec& spec);
Binding backup(BackupSpec& spec);
Binding oidc(OidcSpec& spec);
Binding webhook(WebhookSpec& spec);

}  // namespace slipway::spec
