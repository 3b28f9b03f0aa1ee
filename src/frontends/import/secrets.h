// Telling secrets from settings: by what the source marks as one, by their fields' names, and by their shape.
#pragma once

#include <functional>
#include <set>

#include "base/json_fwd.h"
#include "base/text.h"

namespace slipway::importing {

bool is_secret_name(std::string_view key);

// Stands in a text for the stored secret of that name. No file can hold one, since it has control characters.
std::string marker_for(const std::string& name);
bool has_marker(std::string_view text);
// Text and names of secrets in turn, with text first and last.
Strings split_at_markers(std::string_view text);

class Secrets {
 public:
  void add(const std::string& text);
  bool found_in(std::string_view text) const;
  bool found_in(const Json& value) const;
  // Calls `take` with each scalar that is a secret or holds one, and the keys that lead to it.
  void each_in(Json& value, const std::function<void(Json& scalar, const Strings& keys)>& take) const;
  // For a message.
  std::string masked(std::string text) const;

 private:
  void walk(Json& value, Strings& keys, bool is_named, const std::function<void(Json&, const Strings&)>& take) const;

  std::set<std::string> known_;
};

}  // namespace slipway::importing
