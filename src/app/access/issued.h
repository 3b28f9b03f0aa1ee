// The record of every kubeconfig that has been handed out, and the bindings by which one can be taken back.
//
// Kubernetes cannot revoke a certificate. So an administrator's is in a group of its own, which one ClusterRoleBinding
// gives its rights. The record is kept apart from the cluster's other files, so that it needs no lock.
#pragma once

#include "app/workspace/workspace.h"
#include "base/json_fwd.h"

namespace slipway::app {

struct Issued {
  std::string id;
  std::string cluster_id;
  std::string user;
  Strings groups;
  std::string by;         // who asked for it
  std::string token;      // the id of the server's token that it ends with
  std::string file;       // the kubeconfig that `up` added it to
  std::string authority;  // the digest of the certificate of the CA that signed it
  std::string time;
  std::string expires;
  std::string revoked;      // when
  bool is_pending = false;  // the API has yet to make its binding, or once it is revoked, to delete that

  // The name of its own group, and of its binding.
  std::string binding() const { return "slipway:admin:" + id; }
  bool is_revocable() const { return groups == Strings{binding()}; }
};

// One that is not recorded yet. With no groups given, it is an administrator's.
Issued new_issued(Workspace& workspace, const std::string& user, const std::optional<Strings>& groups,
                  Duration lifetime);
// Records it, in the place of any with its id, and makes its binding. It warns if that has to wait.
void record_issued(Workspace& workspace, Issued issued);
// For a new certificate under the same id. It leaves the binding as it is.
void record_renewal(Workspace& workspace, Issued issued);

// Oldest first, and none that has expired.
std::vector<Issued> recorded_kubeconfigs(Workspace& workspace);
// With any that only the API knows of, as after the loss of the store.
std::vector<Issued> known_kubeconfigs(Workspace& workspace);
// "valid", "pending", "revoked", "revoking" or "rotated".
std::string state_of(const Issued& issued, const Cluster& cluster);
Json issued_json(const Issued& issued, const Cluster& cluster);

// Each throws unless the access has ended. The revocation is on record all the same, and running it again finishes it.
void revoke_kubeconfig(Workspace& workspace, const std::string& id);
void revoke_kubeconfigs_of_token(const store::Location& root, const std::string& token, ports::Progress& progress);
// The first half of that, which asks no cluster. Returns the names of those that have any to delete.
Strings record_end_of_token(store::Documents& documents, const std::string& token, ports::Progress& progress);

// Makes and deletes the bindings that are pending.
void settle_bindings(Workspace& workspace);
// Those that a backup's data may still have, of this cluster and of those that it was restored from.
Strings revoked_bindings(Workspace& workspace);
// After a restore, makes the API agree with the whole record.
void restore_bindings(Workspace& workspace);

// For the controllers' copy of the store.
Strings encoded_revocations(Workspace& workspace);
void put_revocations_back(Workspace& workspace, const Strings& revocations);
void copy_issued(store::Documents& from, store::Documents& to, const std::string& cluster);

}  // namespace slipway::app
