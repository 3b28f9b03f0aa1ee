// What is wrong with a spec, gathered so that all of it is reported at once.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "core/spec/tree.h"

namespace slipway::spec {

constexpr size_t kMaxFindings = 50;

// Also thrown, for a fault after which the rest of a file cannot be read.
struct Finding {
  Position at;
  std::string message;
};

class Findings {
 public:
  explicit Findings(Strings source_names) : source_names_(std::move(source_names)) {}

  void add(Finding finding) { findings_.push_back(std::move(finding)); }
  template <typename... Args>
  void add(Position at, fmt::format_string<Args...> format, Args&&... args) {
    add({at, fmt::format(format, std::forward<Args>(args)...)});
  }

  size_t count() const { return findings_.size(); }
  // In file order.
  Strings lines() const;
  void throw_if_any() const;

 private:
  Strings source_names_;
  std::vector<Finding> findings_;
};

// With "***" for whatever could be a URL's user and password.
std::string redacted(std::string_view text);
// The user's text made fit for a message: redacted, short and on one line.
std::string printable(std::string_view text);
std::string in_quotes(std::string_view text);
// "a, b or c".
std::string alternatives(Strings choices);
// `did you mean "a"?` when a choice is close, otherwise "use a, b or c".
std::string suggest(std::string_view typed, const Strings& choices);

}  // namespace slipway::spec
