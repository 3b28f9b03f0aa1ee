// The part of adapters/protocol/client.h that asks a node to run its probe.
#include "adapters/protocol/client.h"
#include "base/error.h"
#include "core/codec/codec.h"

namespace slipway::protocol {

std::optional<ProbeResult> AgentsClient::probe(const RosterEntry& node) {
  const http::Response response = client(node).send({kProbe.method, kProbe.path}, 12s);
  if (response.status == 404) return std::nullopt;
  if (!response.ok()) throw Error(ErrorKind::unavailable, "{}", decode<StringMap>(response.body)["error"]);
  return decode<ProbeResult>(response.body);
}

}  // namespace slipway::protocol
