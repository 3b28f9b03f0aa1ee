// This controller's etcd member, on the engine's behalf.
#pragma once

#include "adapters/http/tls.h"
#include "adapters/os/files.h"
#include "core/model/observed.h"

namespace slipway::agent {

// Each failure to reach the member, and each refusal, is an Error of kind `unavailable`.
EtcdView etcd_view(const NodeConfig& config);
void change_etcd(const NodeConfig& config, const EtcdChange& change);

void forget_keys(const NodeConfig& config, const Strings& prefixes);

http::Credentials etcd_credentials();

}  // namespace slipway::agent
