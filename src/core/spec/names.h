// The rules for names. Each function throws an Error of kind `invalid` whose message holds a suggestion.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace slipway::spec {

constexpr size_t kMaxClusterName = 40;
constexpr size_t kMaxDnsLabel = 63;

// Trimmed, in lower case, and a DNS label. `what` is for the message, such as "cluster name" or "group name"; one
// that mentions "cluster" has the shorter limit.
std::string canonical_name(std::string_view what, std::string_view typed);

// Trimmed, in lower case, and without a final dot.
std::string canonical_dns_name(std::string_view typed);

// Kubernetes' syntax for labels, which taints share.
void check_label_key(const std::string& key);
void check_label_value(const std::string& value);

void check_flag_name(const std::string& name);
void check_feature_gate_name(const std::string& name);

}  // namespace slipway::spec
