// Finding out whether this host can be a node, and what its node would be. It changes nothing.
#pragma once

#include <thread>

#include "adapters/os/fd.h"
#include "node/host/messages.h"

namespace slipway::host {

// While it lives it holds the node's ports, so that other hosts can try to reach them.
class Inspection {
 public:
  explicit Inspection(const Needs& needs);

  const Report& report() const { return report_; }

 private:
  void hold_ports(const Needs& needs);

  Report report_;
  std::vector<os::Fd> listeners_;
  std::jthread echo_;
};

// Sets the machine's addresses, link and subnets and the report's MTU, or adds to its problems.
void choose_addresses(const Needs& needs, Report& report);

bool containerd_answers();

// The address that packets to there would leave from.
std::optional<IpAddress> source_towards(const IpAddress& destination);
// Those that last: none that is link-local or temporary.
std::vector<Cidr> addresses_on(const std::string& link);

// Tries each "tcp/ADDRESS:PORT" or "udp/ADDRESS:PORT", the latter of a host under inspection. Returns why, for those
// that fail.
StringMap unreachable_among(const Strings& targets);

MachineSize own_size();

}  // namespace slipway::host
