// The rules that span fields, applied once defaults are filled in. Each is skipped when one of its inputs is in doubt.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/model/spec.h"
#include "core/spec/findings.h"
#include "core/spec/origins.h"

namespace slipway::spec {

struct Review {
  const Spec& spec;
  const Origins& origins;
  Findings& findings;

  bool sound(const std::string& path) const { return origins.sound(path); }
  Position at(const std::string& path) const { return origins.position(path); }
  // Where to report a clash: at the value that a file gives, or the later of two.
  Position at(const std::string& one, const std::string& other) const;
  // "spec.api.port (6443)", or "spec.api.port (6443, the default)".
  std::string cite(const std::string& path, std::string_view value) const;
};

// Returns the number of nodes, if it is known and within the limit.
std::optional<int> check_nodes(const Review& review);
void check_network(const Review& review, std::optional<int> nodes);
void check_hosts(const Review& review);
void check_care(const Review& review);
void check_cloud(const Review& review);
void check_ports(const Review& review);
void check_releases(const Review& review);
void check_flags(const Review& review);
void check_addons(const Review& review);
void check_existing(const Review& review);

void check_across_fields(const Review& review);

}  // namespace slipway::spec
