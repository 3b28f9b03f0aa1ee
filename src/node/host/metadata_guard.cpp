#include "node/host/metadata_guard.h"

#include "adapters/os/nftables.h"
#include "adapters/os/process.h"
#include "core/data/embedded.h"

namespace slipway::host {

void set_metadata_guard(bool wanted) {
  constexpr int kRules = 3;
  if (os::count_nft_rules(os::NftFamily::inet, "slipway-metadata", "forwarding") == (wanted ? kRules : 0)) return;
  std::string script = "table inet slipway-metadata\ndelete table inet slipway-metadata\n";
  if (wanted) script += embedded("manifests/node/metadata-guard.nft");
  os::run_checked({{"nft", "-f", "-"}}, 30s, script);
}

}  // namespace slipway::host
