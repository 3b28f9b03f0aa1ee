// One etcd member, through its v3 JSON gateway.
#pragma once

#include "http/client.h"
#include "model/observed.h"

namespace slipway::etcd {

// The member list as that member has it, with who leads and whether the member itself can serve a quorum read.
EtcdView view(const Endpoint& member, const http::Credentials& credentials);

// Any refusal is an Error of kind `unavailable`. Only the leader can name another.
void change(const Endpoint& member, const http::Credentials& credentials, const EtcdChange& wanted);

}  // namespace slipway::etcd
