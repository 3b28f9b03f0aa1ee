// Telling whether an object is still as it was applied, by the API's own record of who set each field.
#pragma once

#include "adapters/addons/records.h"

namespace slipway::addons {

// Whoever changes or removes a field takes it from those that Slipway holds. So this changes with any such edit, and
// with no other, and it needs only the object's metadata. Empty for null, and for an object that is being deleted.
std::string stamp_of(const Json& live);

// By "NAMESPACE/NAME".
using Stamps = StringMap;
// The objects of one collection that belong to any add-on.
std::string owned(const std::string& collection);
// Whether it may have drifted. One that runs once never has.
bool is_suspect(const Entry& entry, const Stamps& stamps);
std::string stamp_in(const Stamps& stamps, const Entry& entry);

// `wanted` less the fields that `managers`, or Kubernetes' own controllers, have taken over in `live`.
Json yielding(Json wanted, const Json& live, const Strings& managers);
// `wanted` with the fields that only `old` has. Applied first, it takes back those that are about to be dropped.
Json with_dropped(Json wanted, const Json& old);

// Who last changed something other than its status, apart from Slipway. Empty if nobody has.
std::string last_editor(const Json& live);

}  // namespace slipway::addons
