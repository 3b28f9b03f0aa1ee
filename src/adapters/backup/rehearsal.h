// Proving a backup by restoring it into an etcd that nothing else can reach.
#pragma once

#include "adapters/backup/archive.h"

namespace slipway::backup {

struct EtcdPrograms {
  os::Path etcd;
  os::Path etcdctl;
  os::Path restorer;
};

struct Rehearsal {
  int64_t objects = 0;
  std::string secret;  // the one that was read back, as NAMESPACE/NAME
};

// `prefix` is the apiserver's, such as "/registry". It works in the snapshot's folder.
Rehearsal rehearse(const Contents& contents, const EtcdPrograms& programs, const std::string& prefix);

}  // namespace slipway::backup
