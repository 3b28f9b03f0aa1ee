// This controller's etcd member, on the engine's behalf.
#pragma once

#include "http/tls.h"
#include "model/observed.h"
#include "os/files.h"

namespace slipway::agent {

// Each failure to reach the member, and each refusal, is an Error of kind `unavailable`.
EtcdView etcd_view(const NodeConfig& config);
void change_etcd(const NodeConfig& config, const EtcdChange& change);

void forget_keys(const NodeConfig& config, const Strings& prefixes);

http::Credentials etcd_credentials();

}  // namespace slipway::agent
