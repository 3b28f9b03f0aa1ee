#include "core/model/backup.h"

#include <algorithm>

namespace slipway {

std::string etcd_prefix(const Spec& spec) {
  const auto flag = spec.api_server.extra_args.find("etcd-prefix");
  if (flag == spec.api_server.extra_args.end() || flag->second.empty()) return "/registry";
  Strings parts = split(flag->second.back(), '/');
  std::erase(parts, "");
  return "/" + join(parts, "/");
}

const Program& restorer_in(const AssetSet& assets) {
  return assets.program(std::ranges::count(assets.programs, "etcdutl", &Program::name) > 0 ? "etcdutl" : "etcdctl");
}

}  // namespace slipway
