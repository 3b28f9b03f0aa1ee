// What the parser and the engine both know of a spec's add-ons.
#pragma once

#include "core/model/spec.h"

namespace slipway {

constexpr size_t kMaxAddons = 200;
// The add-on of every cluster that Slipway builds. It follows from spec.dns, and no spec lists it.
constexpr const char* kDnsAddon = "coredns";
// Of the Secret and the ConfigMap in which the cluster keeps its record of an add-on.
inline std::string addon_record_name(const std::string& addon) { return "addon-" + addon; }

// A map in an add-on's values that has one of these keys stands for something else.
namespace reference {
constexpr const char* kCluster = "$cluster";
constexpr const char* kSecret = "$secret";
constexpr const char* kEnvironment = "$env";
constexpr const char* kFile = "$file";
constexpr const char* kSops = "$sops";
constexpr const char* kPassword = "$password";
constexpr const char* kCertificate = "$certificate";
constexpr const char* kPrivateCertificate = "$privateCertificate";
constexpr const char* kJoin = "$join";
}  // namespace reference

// The name of the add-on that provides the pod network, or "". With a plugin of the catalogue's it may not be listed.
std::string network_addon(const Spec& spec);

// What `$cluster` can name.
StringMap cluster_facts(const Spec& spec);
// Begins the names of what else it can name on a cloud, which are known once the cloud's network is made.
constexpr const char* kCloudFact = "cloud.";

// The names that `$secret` is given.
Strings secrets_in(const FreeForm& values);

// By name: 0 for one that waits for none, and otherwise one more than the most of those that it waits for. One that is
// in a circle, or waits for one that is, is left out. Names in `after` that are not keys do not count.
std::map<std::string, int> depths(const std::map<std::string, Strings>& after);
std::map<std::string, int> depths(const std::vector<AddonSpec>& addons);

}  // namespace slipway
