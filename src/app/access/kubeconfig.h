// Kubeconfigs: issuing one, and adding a cluster to the user's own file or taking it out again.
#pragma once

#include "adapters/os/process.h"
#include "app/workspace/api_tunnel.h"
#include "base/json_fwd.h"

namespace slipway::app {

struct Grant {
  std::string user = "admin";
  std::optional<Strings> groups;  // when absent, it is an administrator's, and can be revoked
  Duration lifetime = 24h * 365;
  std::string by;     // who asks; the user of this process when empty
  std::string token;  // the id of the server's token that it is to end with
};

// The name of the cluster's context, and of its cluster and user entries.
std::string context_name(const std::string& cluster);

// Each is recorded. The second signs a PKCS #10 request, of which it takes only the key, and returns the certificate.
Json issue_kubeconfig(Workspace& workspace, const Grant& grant);
std::string issue_certificate(Workspace& workspace, const Grant& grant, const std::string& request);

// Into the first file of $KUBECONFIG, or ~/.kube/config, as the current context. Returns the file.
os::Path add_context(Workspace& workspace);

// Gives it new credentials in each file that it was added to, if the authorities have changed.
void renew_contexts(Workspace& workspace);
// From each file that it was added to, unless the entry has since become another cluster's.
void remove_contexts(const Cluster& cluster);

// For Slipway's own errands, which must work after the administrators' binding has been deleted.
inline const Strings kOwnUse = {"system:masters"};

// An administrator's access for a program that Slipway runs, while this lives.
class LentAccess {
 public:
  LentAccess(Workspace& workspace, const std::string& user, Duration lifetime);
  // For KUBECONFIG.
  const std::string& kubeconfig() const { return kubeconfig_; }

 private:
  std::optional<ApiTunnel> tunnel_;
  os::TempDir folder_;
  std::string kubeconfig_;
};

// The cluster's own kubectl, with credentials that never touch the disk.
class Kubectl {
 public:
  explicit Kubectl(Workspace& workspace, const Strings& groups = {group::kAdmins});
  os::Output run(const Strings& arguments, const Deadline& deadline) const;
  // With this process's own streams, and where it can, in its place. Returns the exit status.
  int hand_over(const Strings& arguments) const;

 private:
  ApiTunnel tunnel_;
  os::Path program_;
  os::Fd kubeconfig_;
};

}  // namespace slipway::app
