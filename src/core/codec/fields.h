// The machinery behind codec.h. Include it only where a type's fields are listed.
#pragma once

#include <optional>

#include "base/address.h"
#include "base/error.h"
#include "base/json.h"
#include "base/secret.h"
#include "base/time.h"
#include "base/version.h"
#include "core/codec/codec.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names
#define SLIPWAY_WRITE_FIELD(name) json[#name] = value.name;
#define SLIPWAY_READ_FIELD(name) \
  if (const auto found = json.find(#name); found != json.end()) found->get_to(value.name);

// Lists the members of a struct that are encoded. Use it in the struct's namespace.
#define SLIPWAY_FIELDS(Type, ...)                                               \
  inline void to_json(Json& json, const Type& value) {                          \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SLIPWAY_WRITE_FIELD, __VA_ARGS__)) \
  }                                                                             \
  inline void from_json(const Json& json, Type& value) {                        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SLIPWAY_READ_FIELD, __VA_ARGS__))  \
  }

// For a type with str() and parse().
#define SLIPWAY_TEXT(Type)                                                   \
  inline void to_json(Json& json, const Type& value) { json = value.str(); } \
  inline void from_json(const Json& json, Type& value) { value = Type::parse(json.get<std::string>()).value(); }

// Makes codec.h's functions exist for a type. Use them in namespace slipway.
#define SLIPWAY_CODEC(Type)                 \
  template std::string encode(const Type&); \
  template Type decode<Type>(std::string_view);
#define SLIPWAY_STORED(Type)                       \
  template std::string encode_stored(const Type&); \
  template Type decode_stored<Type>(std::string_view, const std::string&);
// NOLINTEND(bugprone-macro-parentheses)

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(slipway::Json& json, const std::optional<T>& value) {
    if (value) json = *value;
  }
  static void from_json(const slipway::Json& json, std::optional<T>& value) {
    if (!json.is_null()) value = json.get<T>();
  }
};

template <>
struct nlohmann::adl_serializer<slipway::Duration> {
  static void to_json(slipway::Json& json, slipway::Duration value) { json = slipway::format_duration(value); }
  static void from_json(const slipway::Json& json, slipway::Duration& value) {
    value = slipway::parse_duration(json.get<std::string>()).value();
  }
};

namespace slipway {

constexpr int kStoredFormat = 1;

SLIPWAY_TEXT(IpAddress)
SLIPWAY_TEXT(Cidr)
SLIPWAY_TEXT(Endpoint)
SLIPWAY_TEXT(Version)
inline void to_json(Json& json, const Secret& value) { json = value.reveal(); }
inline void from_json(const Json& json, Secret& value) { value = Secret(json.get<std::string>()); }

template <typename T>
T decode_value(const Json& json) {
  try {
    return json.get<T>();
  } catch (const std::exception&) {
    throw Error(ErrorKind::invalid, "a value in the JSON has the wrong form");
  }
}

template <typename T>
std::string encode(const T& value) {
  return compact(Json(value));
}

template <typename T>
T decode(std::string_view text) {
  return decode_value<T>(parse_json(text));
}

template <typename T>
std::string encode_stored(const T& value) {
  return pretty({{"format", kStoredFormat}, {"content", value}});
}

template <typename T>
T decode_stored(std::string_view text, const std::string& what) {
  int64_t format = 0;
  try {
    const Json json = parse_json(text);
    format = dig_number(json, "/format");
    if (format < 1 || !json.contains("content")) throw Error(ErrorKind::invalid, "it has no format version");
    if (format == kStoredFormat) return decode_value<T>(json["content"]);
  } catch (const Error& error) {
    throw Error(ErrorKind::failed, "{} is damaged: {}", what, error.what());
  }
  throw Error(ErrorKind::invalid, "{} is in format {}, and this Slipway ({}) knows only format {}", what, format,
              slipway_version(), kStoredFormat)
      .next("use the newer Slipway that wrote it");
}

}  // namespace slipway
