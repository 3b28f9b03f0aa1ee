// OpenStack Magnum's templates, clusters and node groups as a spec. It touches nothing.
#pragma once

#include "base/json.h"
#include "base/secret.h"
#include "core/model/spec.h"

namespace slipway::magnum {

constexpr const char* kMasters = "default-master";
constexpr const char* kWorkers = "default-worker";
constexpr const char* kRoleLabel = "magnum.openstack.org/role";
constexpr const char* kGroupLabel = "magnum.openstack.org/nodegroup";

// What the operator has decided.
struct Terms {
  std::string provider = "local";
  bool has_zones = false;  // the provider lists its own
  StringMap labels;        // under those that are given
  Strings networks;        // that may be named
  Strings own_addons;      // that no label may change
  bool helm_client = false;
  std::string keystone_url;
  Json addons = Json::array();  // merged by name over those that labels turn on
};

struct Translation {
  Json spec = Json::object();  // in the shape of a file's `spec`, with no group's size
  Strings notes;               // of whatever has no effect
};

// Takes the passwords out of a template's or a cluster's fields, and leaves "***". Returns them by secret's name.
std::map<std::string, Secret> take_secrets(Json& fields);

// `fields` are a template's, with a cluster's over them. Each throws an Error of kind `invalid` or `denied`.
Translation translate(const Json& fields, const Terms& terms);
// Its spec is one item of `nodeGroups`.
Translation translate_group(const Json& group, const Json& cluster_labels, const Terms& terms);

// With the operator's defaults under them, and every value as text.
StringMap labels_of(const Json& fields, const Terms& terms);
bool is_on(const StringMap& labels, const std::string& label);
std::optional<int> number_in(const StringMap& labels, const std::string& label);

// Gives an item of `nodeGroups` a count, or with a `max`, bounds.
void size_group(Json& group, int count, int min, std::optional<int> max);

// Makes `spec` say what `now` says, and drop what only `before` said. Lists of named things go by name.
void retranslate(Json& spec, const Json& before, const Json& now);

// Every label that has an effect.
Strings known_labels();

}  // namespace slipway::magnum
