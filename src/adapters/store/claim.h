// What the holder of a lock writes about itself, and what others make of it. Times are by the store's clock.
#pragma once

#include "base/text.h"
#include "base/time.h"

namespace slipway::store {

// "`slipway apply` by ann@laptop (pid 7, since ...)".
std::string describe_holder(std::string_view purpose);

// A lease of zero gives the lock up.
StringMap make_claim(const std::string& holder, WallClock::time_point now, Duration lease);
// Nothing if the lease has run out, or its holder has died on this host.
std::optional<std::string> live_holder(StringMap claim, WallClock::time_point now);

// Errors of kind `locked`.
[[noreturn]] void throw_locked_by(const std::optional<std::string>& holder);
[[noreturn]] void throw_lost_to(const std::optional<std::string>& holder);

}  // namespace slipway::store
