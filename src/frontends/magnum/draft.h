// A translation in the making. For this folder only.
#pragma once

#include "base/error.h"
#include "frontends/magnum/translation.h"

namespace slipway::magnum {

constexpr const char* kMask = "***";

struct Draft {
  const Terms& terms;
  StringMap labels;
  Translation made;
  std::string subject;  // the label or field at hand

  Json& at(const std::string& pointer) { return made.spec[Json::json_pointer(pointer)]; }
  std::string label(const std::string& name) const { return labels.contains(name) ? labels.at(name) : ""; }
  bool in_cloud() const { return is_one_of(terms.provider, cloud_names()); }

  void note(std::string_view why) { made.notes.push_back(fmt::format("{} has no effect: {}", subject, why)); }
  [[noreturn]] void refuse(std::string_view why) const { throw Error(ErrorKind::invalid, "{}: {}", subject, why); }

  // Each is null, with a note, where there is no such thing.
  Json* cloud();
  Json* openstack();
  Json* addon(const std::string& name);

  // Lists the catalogue's entry of that name.
  Json& enable(const std::string& name);
  Json& named(const std::string& list, const std::string& name);
};

// In labels.cpp. Each of them that is not for a group; and those that are, for one group.
void apply_cluster_labels(Draft& draft);
void apply_group_labels(Draft& draft, Json& group, bool is_master);
bool is_group_label(const std::string& label);

}  // namespace slipway::magnum
