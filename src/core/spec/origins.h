// Where each value of a Spec came from, by path, and whether it can be relied on.
#pragma once

#include <map>
#include <set>
#include <string>

#include "core/spec/tree.h"

namespace slipway::spec {

class Origins {
 public:
  void record(const std::string& path, Position at) { positions_[path] = at; }
  // The Spec may not hold what the user meant there, so a finding drawn from it could be false.
  void doubt(const std::string& path) { doubted_.insert(path); }

  bool given(const std::string& path) const { return positions_.contains(path); }
  // Of the value, or for a default, of the nearest thing around it that a file gives.
  Position position(std::string path) const;
  // Whether it or anything around it is in doubt.
  bool doubted(std::string path) const;
  // Whether nothing around it or inside it is.
  bool sound(const std::string& path) const;

 private:
  std::map<std::string, Position> positions_;
  std::set<std::string> doubted_;
};

}  // namespace slipway::spec
