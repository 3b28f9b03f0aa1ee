#include "adapters/addons/secrecy.h"

#include "adapters/addons/objects.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::addons {
namespace {

// A shorter line of a file, such as a closing brace, is everywhere.
constexpr size_t kShortestLine = 8;

void scrub_values(Json& value, const Secrecy& secrecy) {
  if (value.is_structured()) {
    for (Json& child : value) scrub_values(child, secrecy);
  } else if (secrecy.is_in_value(value)) {
    value = value.is_string() ? secrecy.scrub(value.get<std::string>()) : kHidden;
  }
}

}  // namespace

void Secrecy::add(const Strings& values) {
  for (const std::string& value : values) {
    const std::string quoted = compact(value);
    forms_.insert(forms_.end(), {value, to_base64(value), quoted.substr(1, quoted.size() - 2), url_escape(value)});
    for (const std::string& line : split(value, '\n')) {
      if (trim(line).size() >= kShortestLine && !line.starts_with("-----")) forms_.emplace_back(trim(line));
    }
  }
  std::erase(forms_, "");
  std::ranges::stable_sort(forms_, std::greater(), [](const std::string& form) { return form.size(); });
}

bool Secrecy::is_in(std::string_view text) const {
  return std::ranges::any_of(forms_, [&](const std::string& form) { return contains(text, form); });
}

bool Secrecy::is_in_value(const Json& value) const {
  if (value.is_structured()) return std::ranges::any_of(value, [&](const Json& child) { return is_in_value(child); });
  return value.is_string() ? is_in(value.get_ref<const std::string&>()) : is_one_of(compact(value), forms_);
}

std::string Secrecy::scrub(const std::string& text) const {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const auto form =
        std::ranges::find_if(forms_, [&](const std::string& one) { return text.compare(at, one.size(), one) == 0; });
    result += form == forms_.end() ? text.substr(at, 1) : kHidden;
    at += form == forms_.end() ? 1 : form->size();
  }
  return result;
}

Json Secrecy::scrub_object(Json object) const {
  if (ref_of(object).is("", "Secret") && object.contains("data")) {
    for (Json& value : object["data"]) value = kHidden;
  }
  scrub_values(object, *this);
  return object;
}

void Secrecy::guard(const std::function<void()>& action) const {
  try {
    action();
  } catch (const Error& error) {
    throw Error(error.kind(), "{}", scrub(error.what())).next(error.next_step());
  }
}

}  // namespace slipway::addons
