// The rules that keep pods from a cloud's metadata service, under any pod network.
#pragma once

namespace slipway::host {

// Runs nft only if the rules are not as asked.
void set_metadata_guard(bool wanted);

}  // namespace slipway::host
