// Making tokens with which hosts join by themselves.
#pragma once

#include "adapters/roster/messages.h"
#include "app/workspace/workspace.h"

namespace slipway::app {

struct TokenRequest {
  std::string name;
  std::optional<Role> role;
  std::string group;  // may be left out if the role has only one
  Duration lifetime{};
};

// The workspace must be locked.
roster::Token create_token(Workspace& workspace, const TokenRequest& request);

// Boot configurations that fetch Slipway from a controller and join with the token.
std::string as_script(const roster::Token& token);
std::string as_cloud_config(const roster::Token& token);
Json as_ignition(const roster::Token& token);

// A standard bootstrap token, for a kubelet that Slipway does not run.
struct KubeletToken {
  Secret token;
  std::string kubeconfig;
};
KubeletToken create_kubelet_token(Workspace& workspace, Duration lifetime, bool approve_automatically);

}  // namespace slipway::app
