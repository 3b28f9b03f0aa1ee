// What nodes are told of the proxy, the registries and the authorities outside the cluster.
#pragma once

#include <functional>

#include "core/model/node_config.h"

namespace slipway::render {

// With the user and password in it, percent-encoded. `secret` is empty when the spec names none.
Secret proxy_url(const HttpProxySpec& proxy, const Secret& secret);
// The spec's exceptions, and all that belongs to the cluster.
Strings no_proxy(const Spec& spec, const Traits& traits);

// The files that hold the proxy's and the registries' credentials. `secret` gives a value by its name.
std::vector<SecretFile> outside_secrets(const Spec& spec, const std::function<Secret(const std::string&)>& secret);

// For controllers alone.
SecretFile backup_credentials(const BackupSpec& backup, const Secret& secret);
bool is_outside_secret(const std::string& path);

}  // namespace slipway::render
