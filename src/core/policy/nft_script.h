// A node's rules as a script for nft, which replaces both of their tables in one transaction.
#pragma once

#include <set>

#include "core/policy/node_rules.h"

namespace slipway::policy {

// In the families inet and bridge.
constexpr const char* kNftTable = "slipway-policy";

// An attachment that the rules do not list passes nothing, unless its namespace is among `open_namespaces`. Where two
// have one address, the later has it.
std::string nft_script(const NodeRules& rules, const Attachments& attachments,
                       const std::set<std::string>& open_namespaces);

// It is no error if the tables are not there.
std::string nft_removal();

}  // namespace slipway::policy
