// Where things are on a node, and the names that Slipway's parts share inside Kubernetes.
#pragma once

#include <string>

namespace slipway::layout {

inline const std::string kData = "/var/lib/slipway";
inline const std::string kAssets = kData + "/assets";
inline const std::string kBin = kData + "/bin";
inline const std::string kEtcdData = kData + "/etcd";
inline const std::string kSnapshots = kData + "/snapshots";
// Emptied when the agent starts.
inline const std::string kScratch = kData + "/scratch";
inline const std::string kStoreCopy = kData + "/store-copy.json";
inline const std::string kConfig = "/etc/slipway";
inline const std::string kLogs = "/var/log/slipway";
inline const std::string kRun = "/run/slipway";
inline const std::string kCniBin = "/opt/cni/bin";
inline const std::string kCniConfig = "/etc/cni/net.d";
inline const std::string kContainerdRoot = kData + "/containerd";
inline const std::string kContainerdSocket = "/run/containerd/containerd.sock";
inline const std::string kKubeletRoot = "/var/lib/kubelet";
inline const std::string kStaticPods = kConfig + "/static-pods";
inline const std::string kProcesses = kRun + "/processes";
inline const std::string kCniFile = kCniConfig + "/10-slipway.conflist";
// A link to the running agent's binary, which is a CNI plugin when it is run by this name.
inline const std::string kPolicyPlugin = "slipway-policy";
inline const std::string kAgentProgram = kBin + "/slipway";
inline const std::string kHostRecord = kData + "/host.json";
inline const std::string kEnrolment = kData + "/enrolment.json";
inline const std::string kVirtualIpTrack = kRun + "/api-down";
inline const std::string kResolvedConfig = "/etc/systemd/resolved.conf.d/slipway.conf";
inline const std::string kResolvedUpstreams = "/run/systemd/resolve/resolv.conf";
inline const std::string kBridge = "slipway0";
inline const std::string kTunnel = "slipway.vx";
inline const std::string kPath = kBin + ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// A staged file keeps its own name, so that its processes do.
inline std::string asset(const std::string& sha256, const std::string& name) {
  return kAssets + "/" + sha256 + "/" + name;
}
inline std::string config_file(const std::string& name) { return kConfig + "/" + name; }
// A certificate and its key share one file, so that they are replaced in one step.
inline std::string certificate(const std::string& name) { return kConfig + "/pki/" + name + ".pem"; }
inline std::string authority(const std::string& name) { return kConfig + "/pki/" + name + "-ca.crt"; }
// With the certificate that goes with it.
inline std::string authority_key(const std::string& name) { return kConfig + "/pki/" + name + "-ca.key"; }
inline std::string authority_bridge(const std::string& name) { return kConfig + "/pki/" + name + "-ca.bridge"; }
inline const std::string kBackupCredentials = kConfig + "/backup-credentials";
inline const std::string kProxyEnvironment = kConfig + "/proxy.env";
inline std::string log_file(const std::string& component) { return kLogs + "/" + component + ".log"; }

inline const std::string kNamespace = "slipway-system";
// On the ConfigMaps that agents watch: the list of controllers, and the shards of the route table.
inline const std::string kTableLabel = "slipway/table";
// On the ConfigMaps that hold a node's NetworkPolicy rules, with its name.
inline const std::string kPolicyLabel = "slipway/policy-rules";
// On the ConfigMaps that hold each group's labels for the steward, and on every Node.
inline const std::string kGroupLabel = "slipway/group";
// On the ConfigMap that records a node which joined by a token.
inline const std::string kJoinedLabel = "slipway/joined";
inline std::string joined_record(const std::string& node) { return "joined-" + node; }
inline std::string token_secret(const std::string& id) { return "join-" + id; }
// In the list of controllers. No node can have this name.
inline const std::string kEraKey = "_era";
// A Secret that every cluster has, so that a backup can be shown to decrypt.
inline const std::string kCanary = "backup-canary";
inline const std::string kCanaryText = "slipway can read this";
inline const std::string kVersionLabel = "slipway/version";
inline const std::string kControlPlaneRole = "node-role.kubernetes.io/control-plane";

}  // namespace slipway::layout
