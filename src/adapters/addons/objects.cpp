#include "adapters/addons/objects.h"

#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"

namespace slipway::addons {
namespace {

// Templates leave many, and Helm's way of applying drops them.
void drop_nulls(Json& value) {
  if (!value.is_structured()) return;
  for (auto child = value.begin(); child != value.end();) {
    drop_nulls(*child);
    child = value.is_object() && child->is_null() ? value.erase(child) : std::next(child);
  }
}

// The server would record who set stringData, which it does not keep, and not who set the data.
void encode_string_data(Json& secret) {
  const Json plain = dig(secret, "/stringData");
  secret.erase("stringData");
  if (!plain.is_null() && !plain.is_object()) throw Error(ErrorKind::invalid, "its stringData is not a map");
  if (!plain.empty() && !dig(secret, "/data").is_object()) secret["data"] = Json::object();
  for (const auto& [key, value] : plain.items()) {
    if (!value.is_string()) throw Error(ErrorKind::invalid, "stringData.{} is not text; put it in quotes", key);
    secret["data"][key] = to_base64(value.get<std::string>());
  }
}

void tidy(Json& object, const Ref& ref) {
  if (!ref.is_definition()) drop_nulls(object);
  object.erase("status");
  Json& metadata = object["metadata"];
  for (const char* own : {"creationTimestamp", "resourceVersion", "uid", "generation", "managedFields", "selfLink"})
    metadata.erase(own);
  if (ref.space.empty()) metadata.erase("namespace");
  for (const char* map : {"labels", "annotations"}) {
    if (!metadata.contains(map)) continue;
    if (!metadata[map].is_null() && !metadata[map].is_object())
      throw Error(ErrorKind::invalid, "its {} are not a map", map);
    for (const auto& [key, value] : metadata[map].items()) {
      if (!value.is_string()) throw Error(ErrorKind::invalid, "{}.{} is not text; put it in quotes", map, key);
    }
  }
  if (ref.is("", "Secret")) encode_string_data(object);
}

bool is_segment(const std::string& text) {
  return text != "." && text != ".." && !contains(text, "/") && !contains(text, "%");
}

void take(Json document, size_t number, std::vector<Json>& objects) {
  const Ref ref = ref_of(document);
  if (ref.kind.ends_with("List") && ref.name.empty() && document.contains("items")) {
    for (Json& item : document["items"]) take(std::move(item), number, objects);
    return;
  }
  if (document.is_object() && document.empty()) return;
  const char* missing = ref.api_version.empty() ? "apiVersion"
                        : ref.kind.empty()      ? "kind"
                        : ref.name.empty()      ? "metadata.name"
                                                : nullptr;
  if (missing != nullptr) {
    throw Error(ErrorKind::invalid, "document {} is not a Kubernetes object{}: it has no {} in text", number,
                ref.kind.empty() ? "" : " of kind " + ref.kind, missing);
  }
  with_context(ref.str(), [&] {
    const Json& space = dig(document, "/metadata/namespace");
    if (!space.is_null() && (!space.is_string() || (!ref.space.empty() && !is_dns_label(ref.space))))
      throw Error(ErrorKind::invalid, "its namespace is not a valid name");
    if (!is_segment(ref.name)) throw Error(ErrorKind::invalid, "its name is not valid");
    tidy(document, ref);
  });
  if (objects.size() == kMostObjects) throw Error(ErrorKind::invalid, "it has more than {} objects", kMostObjects);
  objects.push_back(std::move(document));
}

void visit_containers(Json& value, const std::function<void(Json&)>& take) {
  if (!value.is_structured()) return;
  for (const auto& [key, child] : value.items()) {
    if (!child.is_array() || (key != "containers" && key != "initContainers")) {
      visit_containers(child, take);
      continue;
    }
    for (Json& container : child) take(container);
  }
}

}  // namespace

std::string Ref::group() const {
  return contains(api_version, "/") ? api_version.substr(0, api_version.find('/')) : "";
}

std::string Ref::key() const { return join({group(), kind, space, name}, "/"); }

std::string Ref::str() const { return kind + " " + (space.empty() ? "" : space + "/") + name; }

Ref ref_of(const Json& object) {
  return {dig_text(object, "/apiVersion"), dig_text(object, "/kind"), dig_text(object, "/metadata/namespace"),
          dig_text(object, "/metadata/name")};
}

std::string label_of(const Json& object, const std::string& name) {
  const Json& labels = dig(object, "/metadata/labels");
  return labels.is_object() ? labels.value(name, "") : "";
}

std::string note_of(const Json& object, const std::string& name) {
  const Json& notes = dig(object, "/metadata/annotations");
  return notes.is_object() ? notes.value(name, "") : "";
}

std::vector<Json> parse_objects(std::string_view text) {
  std::vector<Json> objects;
  size_t number = 0;
  // YAML would refuse JSON that is indented by tabs.
  const bool is_json = trim(text).starts_with('{') && Json::accept(text);
  for (Json& document : is_json ? std::vector<Json>(1, parse_json(text)) : parse_yaml(text, kubernetes_scalar))
    take(std::move(document), ++number, objects);
  return objects;
}

void each_container(Json& object, const std::function<void(Json&)>& take) {
  const Ref ref = ref_of(object);
  if (ref.is_definition() || !object.contains("spec")) return;
  const auto pulled = [&](Json& container) {
    if (!dig_text(container, "/image").empty() && dig_text(container, "/imagePullPolicy") != "Never") take(container);
  };
  // Operators' own kinds mostly name theirs so.
  if (contains(dig_text(object, "/spec/image"), "/")) pulled(object["spec"]);
  visit_containers(object["spec"], pulled);
}

Wave wave_of(const Ref& ref) {
  const std::string group = ref.group();
  if (ref.is_definition() || ref.is("", "Namespace")) return Wave::definitions;
  if (is_one_of(group, {"apps", "batch", "autoscaling"}) || ref.is("", "Pod") || ref.is("", "ReplicationController"))
    return Wave::workloads;
  // They would stand in the way of the pods that serve them.
  if (is_one_of(group, {"admissionregistration.k8s.io", "apiregistration.k8s.io"})) return Wave::admission;
  const bool is_built_in = is_one_of(group, {"", "policy", "rbac.authorization.k8s.io", "scheduling.k8s.io",
                                             "storage.k8s.io", "node.k8s.io", "networking.k8s.io"});
  return is_built_in && !ref.is("networking.k8s.io", "Ingress") ? Wave::settings : Wave::custom;
}

bool is_precious(const Ref& ref, const Json& object) {
  return wave_of(ref) == Wave::definitions || ref.is("", "PersistentVolumeClaim") || ref.is("", "PersistentVolume") ||
         ref.group().ends_with("snapshot.storage.k8s.io") ||
         lower(trim(note_of(object, "helm.sh/resource-policy"))) == "keep";
}

}  // namespace slipway::addons
