// What a plan comes to, in one line.
#pragma once

#include <string>

#include "core/model/plan.h"

namespace slipway::plan {

// "add 1 node, relabel 3 nodes". What does the most harm comes first.
std::string summary(const Plan& plan);

}  // namespace slipway::plan
