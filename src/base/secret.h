// Text that must not reach a log, a plan or an error. It has no formatter: reading it takes an explicit reveal().
#pragma once

#include <string>
#include <utility>

namespace slipway {

class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string value) : value_(std::move(value)) {}
  const std::string& reveal() const { return value_; }
  bool operator==(const Secret&) const = default;

 private:
  std::string value_;
};

}  // namespace slipway
