// The parts of the importer of kOps. A setting has a path in v1alpha2 and one in v1alpha3, so both are looked at.
#pragma once

#include "frontends/import/draft.h"

namespace slipway::importing {

struct KopsCluster {
  Field spec;
  std::vector<Field> groups;  // whole documents
  std::string cloud;          // empty if Slipway has no such provider
};

// kops_cloud.cpp
std::string kops_cloud_name(const Field& spec);
void kops_provider(Draft& draft, const KopsCluster& cluster);
void kops_machine(Draft& draft, const KopsCluster& cluster, const std::string& group, const Field& settings);
Strings kops_zones(const KopsCluster& cluster, const Field& settings);

// kops_groups.cpp
void kops_groups(Draft& draft, const KopsCluster& cluster);

// kops.cpp: each field of a component's section is one of its flags.
void kops_flags(Draft& draft, const std::string& section, const Field& settings, const std::string& group = "");

}  // namespace slipway::importing
