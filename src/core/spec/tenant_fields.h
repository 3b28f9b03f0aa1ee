// Which fields of a spec a tenant of `slipway serve` may see and set. The rest are the operator's.
#pragma once

#include "base/json.h"
#include "core/spec/load.h"

namespace slipway::spec {

// Each is in the shape of a file's `spec`.
struct TenantFields {
  Json open = Json::object();
  Json reserved = Json::object();
};

// An add-on is reserved as a whole: if any of it is, or if it is one of `reserved_addons`.
TenantFields split_tenant_fields(const Json& spec, const Strings& reserved_addons);

struct Outline {
  std::string name;  // as typed
  Strings groups;
};
// Reads no file. Throws an Error of kind `denied` with each reserved field that the source sets, or as load() does.
Outline check_tenant_file(const Source& source, const Strings& reserved_addons);

}  // namespace slipway::spec
