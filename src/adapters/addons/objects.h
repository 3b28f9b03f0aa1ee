// Kubernetes objects as an add-on gives them.
#pragma once

#include <functional>

#include "base/json_fwd.h"
#include "base/text.h"

namespace slipway::addons {

constexpr const char* kManager = "slipway";
constexpr const char* kOwnerLabel = "slipway/addon";
constexpr const char* kDigestNote = "slipway/digest";
constexpr const char* kAdoptedNote = "slipway/adopted";
constexpr size_t kMostObjects = 10'000;

struct Ref {
  std::string api_version;
  std::string kind;
  std::string space;
  std::string name;

  std::string group() const;
  // The same in every version of its API.
  std::string key() const;
  // "Deployment web/site".
  std::string str() const;
  bool is(std::string_view of_group, std::string_view of_kind) const { return kind == of_kind && group() == of_group; }
  bool is_definition() const { return is("apiextensions.k8s.io", "CustomResourceDefinition"); }
  // It may be cleared away once it has ended, and is not then to be made again.
  bool runs_once() const { return is("batch", "Job") || is("", "Pod"); }
  bool operator==(const Ref&) const = default;
};

Ref ref_of(const Json& object);
// Their names have slashes, which dig() would split.
std::string label_of(const Json& object, const std::string& name);
std::string note_of(const Json& object, const std::string& name);

// From YAML or JSON, with lists opened, in the form that server-side apply can track. Errors do not quote a value.
std::vector<Json> parse_objects(std::string_view text);
// Each of an object's maps that describes a container, and has an image that is pulled.
void each_container(Json& object, const std::function<void(Json&)>& take);

// Each wave needs only those before it, and is deleted before them.
enum class Wave { definitions, settings, workloads, admission, custom };
constexpr Wave kWaves[] = {Wave::definitions, Wave::settings, Wave::workloads, Wave::admission, Wave::custom};
Wave wave_of(const Ref& ref);

// Whether deleting it may take data with it, or it asks to stay.
bool is_precious(const Ref& ref, const Json& object);

}  // namespace slipway::addons
