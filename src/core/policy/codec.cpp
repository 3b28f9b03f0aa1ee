// core/codec/codec.h for this folder's values.
#include "core/codec/fields.h"
#include "core/policy/admission.h"

namespace slipway {
namespace policy {

SLIPWAY_TEXT(AddressSet)
SLIPWAY_FIELDS(Rule, protocol, first_port, last_port, peers)
SLIPWAY_FIELDS(PodRules, uid, sandbox_uid, addresses, stamp, ingress, egress)
SLIPWAY_FIELDS(NodeRules, pods, lists, sets)
SLIPWAY_FIELDS(Standing, is_listed, is_published, is_open, is_contested, stamp)

}  // namespace policy

SLIPWAY_STORED(policy::NodeRules)
SLIPWAY_CODEC(policy::Standings)

}  // namespace slipway
