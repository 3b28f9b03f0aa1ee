#include "core/spec/origins.h"

namespace slipway::spec {
namespace {

bool go_up(std::string& path) {
  if (path.empty()) return false;
  const size_t last = path.find_last_of(".[");
  path.resize(last == std::string::npos ? 0 : last);
  return true;
}

}  // namespace

Position Origins::position(std::string path) const {
  do {
    if (const auto found = positions_.find(path); found != positions_.end()) return found->second;
  } while (go_up(path));
  return {};
}

bool Origins::doubted(std::string path) const {
  do {
    if (doubted_.contains(path)) return true;
  } while (go_up(path));
  return false;
}

bool Origins::sound(const std::string& path) const {
  for (const char separator : {'.', '['}) {
    const auto inside = doubted_.lower_bound(path + separator);
    if (inside != doubted_.end() && inside->starts_with(path + separator)) return false;
  }
  return !doubted(path);
}

}  // namespace slipway::spec
