// X.509: authorities, and the certificates that they issue.
#pragma once

#include "core/model/node_config.h"

namespace slipway::pki {

// Every certificate is valid from this long ago, for the sake of hosts whose clocks are behind.
constexpr Duration kBackdating = 10min;
constexpr Duration kAuthorityLifetime = 24h * 3650;

KeyPair new_authority(const std::string& name);

std::string issue(const KeyPair& authority, const CertificateProfile& profile, const std::string& public_key);

// For KeyPair::bridge.
std::string bridge(const KeyPair& old, const KeyPair& successor);
// By their names and key identifiers. It proves nothing.
bool is_issued_by(const std::string& certificate, const std::string& authority);
bool is_signed_by_any(const std::string& bundle, std::string_view message, const std::string& signature);
// A new key with a client certificate.
KeyPair new_client(const KeyPair& authority, const std::string& user, const Strings& groups, Duration lifetime);

// The public key of a PKCS #10 request, which it has to have signed.
std::string key_of_request(const std::string& request);

// By this host's clock; negative once it has expired.
Duration time_left(const std::string& certificate);

std::string public_key_in(const std::string& certificate);

ClusterKeys new_cluster_keys(const std::string& cluster_name);

}  // namespace slipway::pki
