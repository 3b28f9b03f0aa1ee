// What a node asks the Kubernetes API about NetworkPolicy, and what it tells it. Each read is a consistent one.
#pragma once

#include "adapters/kube/client.h"
#include "core/policy/node_rules.h"

namespace slipway::agent {

bool has_any_policy(kube::Client& client);
// As policy::stamp_of() makes it.
std::string policy_stamp(kube::Client& client, const std::string& space);

// `kubelet` has that identity, which may write the status of this node's pods and no others. It is no error if the pod
// has gone.
void report_addresses(kube::Client& kubelet, const std::string& pod, const std::string& uid,
                      const std::vector<IpAddress>& addresses);

// Takes those reports off a node's pods. With no policy, nothing would correct one that a reboot had made wrong.
void withdraw_addresses(kube::Client& kubelet, const std::string& node);

}  // namespace slipway::agent
