// Which edits of a spec can be applied to the cluster that was made from it.
#pragma once

#include "model/cluster.h"

namespace slipway::plan {

// Paths such as "spec.nodeGroups[1].count".
Strings changed_fields(const Spec& from, const Spec& to);

// Throws an Error of kind `invalid` for an edit that cannot. A cluster that has never been ready takes corrections to
// its components' settings; one that has takes none.
void refuse_unsupported_change(const Spec& from, const Spec& to, const Cluster& cluster);

}  // namespace slipway::plan
