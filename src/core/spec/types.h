// The types that a field can have: how each is read from text, checked and printed.
#pragma once

#include <string>
#include <string_view>

#include "core/spec/binding.h"

namespace slipway::spec {

// Anything at all, so it may be a secret.
Binding text(std::string& value);
// The same for a field that has no use for a secret.
Binding harmless_text(std::string& value);
// `canonical` gives the form to keep, or throws Error. An empty value counts as unset.
Binding checked_text(std::string& value, std::string type, std::string (*canonical)(const std::string&));
Binding constant(const std::string& only);
Binding boolean(bool& value);
Binding boolean(std::optional<bool>& value);
Binding integer(int& value, int minimum, int maximum);
Binding integer(std::optional<int>& value, int minimum, int maximum);
Binding port(int& value);
Binding port(std::optional<int>& value);
Binding duration(Duration& value, Duration shortest, Duration longest);
Binding version(Version& value);
Binding version(std::optional<Version>& value);

Binding choice(std::string& value, const Strings& choices);
Binding indexed_choice(const Strings& choices, size_t index, std::function<void(size_t)> set);

// The choices are in the order of the enumerators.
template <typename Enum>
Binding enumeration(Enum& value, const Strings& choices) {
  return indexed_choice(choices, static_cast<size_t>(value),
                        [&value](size_t index) { value = static_cast<Enum>(index); });
}

// "true" or "false" for a word that only YAML 1.1 takes for a boolean, such as "yes".
std::optional<std::string_view> old_boolean(std::string_view word);

// Names and addresses.
Binding address(IpAddress& value);
Binding ranges(std::vector<Cidr>& values);
Binding resolver(Endpoint& value);
Binding dns_name(std::string& value);
Binding subject_name(std::string& value);
Binding service_port(std::string& value);
Binding asset_source(std::string& value);
Binding asset_url(std::string& value);
Binding sha256(std::string& value);
// HOST or HOST:PORT.
Binding host_and_port(std::string& value);
std::string canonical_host_and_port(const std::string& typed);
// With no user or password in it.
Binding plain_url(std::string& value);
Binding https_url(std::string& value);

// What is passed on to components.
Binding extra_args(ExtraArgs& values);
Binding label_key(std::string& value);
Binding label_value(std::string& value);
Binding toml(std::string& value);
Binding free_form(FreeForm& value);
// `kind` is what the file's own `kind` must be.
Binding yaml_file(std::optional<NamedFile>& value, const std::string& kind);

Binding certificates_file(std::optional<NamedFile>& value);

}  // namespace slipway::spec
