#include "core/spec/schema.h"

#include "base/json.h"
#include "core/spec/fields.h"
#include "core/spec/values.h"

namespace slipway::spec {
namespace {

Json schema_of(const Binding& binding);

void allow_null(Json& schema) {
  schema["type"].push_back("null");
  if (schema.contains("enum")) schema["enum"].push_back(nullptr);
}

Json of_types(const Strings& types) {
  Json schema;
  schema["type"] = types;
  return schema;
}

// Scalars keep their text, so whatever a YAML library makes of an unquoted one is good where text is wanted.
Json text_schema(const Binding& binding) {
  const bool is_free = binding.choices.empty() && binding.pattern.empty();
  Json schema = is_free ? of_types({"string", "number", "boolean"}) : of_types({"string"});
  if (!binding.choices.empty()) schema["enum"] = binding.choices;
  if (!binding.pattern.empty()) schema["pattern"] = binding.pattern;
  return schema;
}

Json integer_schema(const Binding& binding) {
  Json schema = of_types({"integer", "string"});
  schema["pattern"] = "^[0-9]+$";
  schema["minimum"] = binding.minimum;
  schema["maximum"] = binding.maximum;
  return schema;
}

Json boolean_schema() {
  Json schema = of_types({"boolean", "string"});
  schema["pattern"] = "^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee])$";
  return schema;
}

Json object_schema(const Binding& binding) {
  Json schema = binding.shorthand.empty() ? of_types({"object"}) : of_types({"object", "string"});
  for (const Field& field : binding.fields) {
    Json property;
    property["description"] = field.doc;
    if (Json value = default_of(field); !value.is_null()) property["default"] = std::move(value);
    property.update(schema_of(field.value));
    if (field.presence == Presence::required) {
      schema["required"].push_back(field.name);
    } else {
      allow_null(property);
    }
    schema["properties"][field.name] = std::move(property);
  }
  schema["additionalProperties"] = false;
  return schema;
}

Json list_schema(const Binding& binding) {
  const Json item = schema_of(sample_item(binding));
  Json schema = binding.takes_one ? item : of_types({});
  schema["type"].push_back("array");
  schema["items"] = item;
  if (binding.needs_items) schema["minItems"] = 1;
  return schema;
}

Json map_schema(const Binding& binding) {
  const Binding item = sample_item(binding);
  Json schema = of_types({"object"});
  schema["additionalProperties"] = schema_of(item);
  if (item.blank_is_empty) allow_null(schema["additionalProperties"]);
  return schema;
}

Json schema_of(const Binding& binding) {
  switch (binding.shape) {
    case Shape::integer:
      return integer_schema(binding);
    case Shape::boolean:
      return boolean_schema();
    case Shape::object:
      return object_schema(binding);
    case Shape::list:
      return list_schema(binding);
    case Shape::map:
      return map_schema(binding);
    case Shape::free_form:
      return binding.file_kind.empty() ? of_types({"object"}) : of_types({"object", "string"});
    default:
      return text_schema(binding);
  }
}

}  // namespace

Json json_schema() {
  Spec scratch;
  Json schema;
  schema["$schema"] = "https://json-schema.org/draft/2020-12/schema";
  schema["title"] = "Slipway cluster";
  schema.update(schema_of(declare(scratch)));
  schema["type"] = "object";
  Json& cluster = schema["properties"]["spec"];
  cluster["else"]["required"] = std::exchange(cluster["required"], Strings{"kubernetes"});
  cluster["if"]["required"] = Strings{"provider"};
  cluster["if"]["properties"]["provider"] = {{"type", "object"}, {"required", Strings{"existing"}}};
  schema["patternProperties"]["^x-"]["description"] = "Ignored: a place for YAML anchors.";
  return schema;
}

}  // namespace slipway::spec
