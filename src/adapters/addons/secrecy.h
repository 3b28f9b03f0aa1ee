// Keeping an add-on's secrets out of what is printed.
#pragma once

#include <functional>

#include "base/json_fwd.h"
#include "base/text.h"

namespace slipway::addons {

constexpr const char* kHidden = "(hidden)";

// It knows a value as it is, in base64, quoted, and line by line. A chart that hashes one is beyond it.
class Secrecy {
 public:
  void add(const Strings& values);
  bool is_in(std::string_view text) const;
  // Also for a value that is not text.
  bool is_in_value(const Json& value) const;
  std::string scrub(const std::string& text) const;
  // With a Secret's data hidden too.
  Json scrub_object(Json object) const;

  // Runs `action`, and scrubs any Error that it throws.
  void guard(const std::function<void()>& action) const;

 private:
  Strings forms_;  // longest first
};

}  // namespace slipway::addons
