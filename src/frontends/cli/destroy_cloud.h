// What `destroy` asks and does on a cloud, before any machine goes.
#pragma once

#include "frontends/cli/target.h"

namespace slipway::cli {

// Gets consent for the whole destroy, and then has the cluster give up its load balancers and volumes.
void empty_cloud(const Arguments& arguments, Target& target);

}  // namespace slipway::cli
