#include "node/steward/lease.h"

#include "base/error.h"
#include "base/json.h"
#include "core/model/layout.h"

namespace slipway::steward {

bool Lease::hold() {
  const std::string leases = "/apis/coordination.k8s.io/v1/namespaces/" + layout::kNamespace + "/leases";
  Json lease = client_.find(leases + "/steward");
  const std::string version = dig_text(lease, "/metadata/resourceVersion");
  if (std::exchange(seen_version_, version) != version) seen_since_ = SteadyClock::now();
  const std::string holder = dig_text(lease, "/spec/holderIdentity");
  if (!holder.empty() && holder != holder_ && since(seen_since_) < kLeaseDuration) return false;

  lease["metadata"]["name"] = "steward";
  lease["spec"] = {{"holderIdentity", holder_},
                   {"leaseDurationSeconds", kLeaseDuration / 1s},
                   {"renewTime", format_timestamp(WallClock::now())}};
  try {
    version.empty() ? client_.create(leases, lease) : client_.replace(leases + "/steward", lease);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::conflict) throw;
    return false;
  }
}

}  // namespace slipway::steward
