// What a backup holds, and how one is known.
#pragma once

#include "core/model/cluster.h"

namespace slipway {

// As much of the store as each controller keeps. It goes into every backup, and a lost store is rebuilt from it.
struct StoreCopy {
  Cluster cluster;                        // its history has only the latest revision and the last good one
  ClusterKeys keys;                       // less the operators' key and the backups' own
  std::string sealed_keys;                // the keys that `keys` lacks, encrypted as a backup is, in base64
  StringMap specs;                        // frozen, by revision
  std::map<std::string, Secret> secrets;  // those that the specs name
  std::string time;
  std::string sealed_cloud;  // the cloud's record, keys and state, sealed as the operators' keys are
  Strings revocations;       // the records of kubeconfigs that have been revoked
  Strings ssh_recipients;    // those of authorizedKeys that the sealed parts, and every backup, are also encrypted to
};

namespace backup_kind {
inline const std::string kManual = "manual";
inline const std::string kScheduled = "scheduled";
inline const std::string kBeforeUpgrade = "before-upgrade";
}  // namespace backup_kind

struct BackupManifest {
  std::string time;
  std::string node;
  std::string kind;
  int revision = 0;  // of the spec whose programs can read it
  int64_t etcd_revision = 0;
  int64_t snapshot_size = 0;
  std::string snapshot_sha256;
};

// One that is stored.
struct BackupEntry {
  std::string file;   // its name, which says all that is below
  std::string where;  // its path on the node that lists it, or its URL
  int64_t size = 0;
  std::string cluster_id;
  int64_t era = 0;
  std::string time;  // "20261225T170000Z"
  std::string node;
  std::string kind;

  std::string id() const { return time + "-" + node + (kind == backup_kind::kManual ? "" : "-" + kind); }
};

struct BackupList {
  std::vector<BackupEntry> entries;
  std::string problem;  // why some may be missing
  int64_t budget = 0;   // the bytes that the node has for them, as it tells a controller that sends some
};

// Tells a controller to make a member's data from the snapshot that it was sent, beside the data that it has.
struct EtcdRestore {
  int64_t era = 0;
  StringMap peer_urls;  // by member name
  std::string sha256;
  std::string tool;       // the path of etcdutl, or of an old etcdctl
  bool salvaged = false;  // it is a member's own database, so it ends in no checksum
};

// What the apiservers put before their keys in etcd.
std::string etcd_prefix(const Spec& spec);
// etcdutl, or the etcdctl of a release that has none.
const Program& restorer_in(const AssetSet& assets);

}  // namespace slipway
