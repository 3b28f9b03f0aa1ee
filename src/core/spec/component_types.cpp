#include <algorithm>

#include "base/error.h"
#include "base/toml.h"
#include "core/spec/findings.h"
#include "core/spec/names.h"
#include "core/spec/types.h"
#include "core/spec/withheld.h"

namespace slipway::spec {
namespace {

Binding flag_values(Strings& values) { return or_one(non_empty(list(values, text))); }

}  // namespace

Binding extra_args(ExtraArgs& values) { return map(values, check_flag_name, flag_values); }

Binding label_key(std::string& value) {
  return checked_text(value, "text", [](const std::string& typed) {
    check_label_key(typed);
    return typed;
  });
}

Binding label_value(std::string& value) {
  Binding binding = harmless_text(value);
  binding.blank_is_empty = true;
  binding.set = [&value](const std::string& typed) {
    check_label_value(typed);
    value = typed;
  };
  return binding;
}

Binding toml(std::string& value) {
  Binding binding = text(value);
  binding.type = "TOML text";
  binding.set = [&value](const std::string& typed) {
    if (const auto problem = toml_problem(typed)) throw Error(ErrorKind::invalid, "this {}", printable(*problem));
    value = typed;
  };
  binding.withhold = [&value] {
    if (!value.empty()) value = "# " + kWithheld + "\n";
  };
  return binding;
}

Binding free_form(FreeForm& value) {
  return {.shape = Shape::free_form,
          .type = "free-form map",
          .set = [&value](const std::string& json) { value.json = json; },
          .get = [&value] { return value.json; },
          .withhold =
              [&value] {
                if (value != FreeForm{}) value.json = "{\"" + kWithheld + "\":true}";
              }};
}

Binding yaml_file(std::optional<NamedFile>& value, const std::string& kind) {
  return {.shape = Shape::file,
          .type = "path",
          .get = [&value] { return value ? std::optional(value->path) : std::nullopt; },
          .file_kind = kind,
          .file = &value,
          .may_be_in_place = true};
}

Binding certificates_file(std::optional<NamedFile>& value) { return yaml_file(value, ""); }

}  // namespace slipway::spec
