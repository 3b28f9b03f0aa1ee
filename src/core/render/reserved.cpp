#include "core/render/reserved.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/json.h"

namespace slipway::render {
namespace {

// The static memory manager insists that these add up, so Slipway's values are never mixed with the operator's.
bool reserves_its_own(const Tuning& kubelet) {
  const Json config = parse_json(kubelet.config.json);
  return std::ranges::any_of(words("kubeReserved systemReserved reservedSystemCPUs reservedMemory"),
                             [&](const std::string& field) { return config.contains(field); }) ||
         std::ranges::any_of(words("kube-reserved system-reserved reserved-cpus reserved-memory"),
                             [&](const std::string& flag) { return kubelet.extra_args.contains(flag); });
}

Json resources(int millicores, int mebibytes) {
  return {{"cpu", fmt::format("{}m", millicores)}, {"memory", fmt::format("{}Mi", mebibytes)}};
}

}  // namespace

FreeForm reserved_resources(const Spec& spec, const NodeGroup& group, const MachineSize& size) {
  if (!size.is_known() || reserves_its_own(spec.kubelet) || reserves_its_own(group.kubelet)) return {};
  constexpr int kSystemCpu = 30;
  constexpr int kSystemMemory = 128;
  int cpu = 30 + std::min(10 * size.cpus, 320);
  int memory = 256 + std::min(size.memory / 25, 4096);
  if (group.role == Role::controller) {
    cpu += std::min(100 * size.cpus, 2000);
    memory += 768 + std::min(size.memory / 12, 8192);
  }
  // A small machine must still have room for CoreDNS and the network's pods.
  memory = std::min(memory, std::max(size.memory * 3 / 5 - kSystemMemory, 0));
  return {
      compact({{"kubeReserved", resources(cpu, memory)}, {"systemReserved", resources(kSystemCpu, kSystemMemory)}})};
}

}  // namespace slipway::render
