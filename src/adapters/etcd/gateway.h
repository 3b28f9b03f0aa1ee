// One etcd member, through its v3 JSON gateway.
#pragma once

#include "adapters/http/client.h"
#include "core/model/observed.h"

namespace slipway::etcd {

// The member list as that member has it, with who leads and whether the member itself can serve a quorum read.
EtcdView view(const Endpoint& member, const http::Credentials& credentials);

// Any refusal is an Error of kind `unavailable`. Only the leader can name another.
void change(const Endpoint& member, const http::Credentials& credentials, const EtcdChange& wanted);

struct Usage {
  int64_t size = 0;
  int64_t in_use = 0;
  int64_t revision = 0;
  bool leads = false;
  bool alarm = false;  // NOSPACE, of any member
};

// These four work while the alarm refuses every write.
Usage usage(const Endpoint& member, const http::Credentials& credentials);
void compact_history(const Endpoint& member, const http::Credentials& credentials, int64_t revision);
// The member answers nobody until this ends.
void defragment(const Endpoint& member, const http::Credentials& credentials, const std::stop_token& stop);
void clear_space_alarms(const Endpoint& member, const http::Credentials& credentials);

void delete_prefix(const Endpoint& member, const http::Credentials& credentials, const std::string& prefix);

}  // namespace slipway::etcd
