#include "adapters/addons/wiring.h"

#include "adapters/addons/objects.h"
#include "base/encoding.h"
#include "base/error.h"

namespace slipway::addons {
namespace {

void put_values(Json& part, const Json& values) {
  if (!part.is_structured()) return;
  if (part.contains("$value")) {
    part = dig(values, "/" + dig_text(part, "/$value"));
    return;
  }
  for (Json& child : part) put_values(child, values);
  if (part.contains("$json")) part = compact(part["$json"]);
}

void patch(const Json& change, std::vector<Json>& objects) {
  const std::string name = dig_text(change, "/object");
  const auto object = std::ranges::find_if(
      objects, [&](const Json& other) { return ref_of(other).kind + " " + ref_of(other).name == name; });
  if (object == objects.end()) throw Error(ErrorKind::invalid, "its manifests have no {} to patch", name);
  try {
    object->patch_inplace(dig(change, "/patch"));
  } catch (const Json::exception&) {
    throw Error(ErrorKind::invalid, "the catalogue's patch does not fit its {}", name)
        .next("use the pinned manifests, or drop `catalog`");
  }
}

}  // namespace

void check_values(const Json& entry, const Json& values) {
  Strings known;
  for (const auto& item : dig(entry, "/values").items()) known.push_back(item.key());
  for (const auto& [name, value] : values.items()) {
    if (known.empty()) throw Error(ErrorKind::invalid, "its entry has no chart, and takes no values");
    if (!is_one_of(name, known))
      throw Error(ErrorKind::invalid, "its entry has no value \"{}\"; it has {}", name, join(known, ", "));
    if (value.is_null()) throw Error(ErrorKind::invalid, "it needs values.{}", name);
  }
}

void wire(const Json& entry, const Json& values, const std::string& space, std::vector<Json>& objects) {
  // The entry's own, which is null for a chart; then those of its conditions, which came among the values.
  Json wirings = Json::array();
  if (!entry.is_null()) wirings.push_back({{"patches", dig(entry, "/patches")}, {"objects", dig(entry, "/objects")}});
  std::ranges::copy(dig(values, "/global/slipway"), std::back_inserter(wirings));
  if (wirings.empty()) return;
  put_values(wirings, values);
  for (const Json& wiring : wirings) {
    for (const Json& change : dig(wiring, "/patches")) patch(change, objects);
    for (const Json& own : dig(wiring, "/objects"))
      std::ranges::move(parse_objects(compact(own)), std::back_inserter(objects));
  }

  const Json& images = dig(entry, "/images");
  for (Json& object : objects) {
    each_container(object, [&](Json& container) {
      if (const std::string image = dig_text(container, "/image"); images.contains(image))
        container["image"] = images[image];
    });
    // So that pods restart on a Secret that has changed.
    if (!values.empty() && dig(object, "/spec/template").is_object())
      object["spec"]["template"]["metadata"]["annotations"]["slipway/values"] = sha256_hex(compact(values));
    if (!dig(object, "/subjects").is_array()) continue;
    for (Json& subject : object["subjects"]) {
      if (dig_text(subject, "/kind") == "ServiceAccount" && !subject.contains("namespace"))
        subject["namespace"] = space;
    }
  }
}

}  // namespace slipway::addons
