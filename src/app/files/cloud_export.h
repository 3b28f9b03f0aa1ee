// A cloud's module with a spec's variables, for a team that runs OpenTofu or Terraform itself.
#pragma once

#include "adapters/os/files.h"
#include "core/model/spec.h"

namespace slipway::app {

// `folder` is empty, or holds an earlier export of the same cluster, whose machines then keep their zones. Returns the
// names of the files.
Strings export_terraform(const Spec& spec, const os::Path& folder);

}  // namespace slipway::app
