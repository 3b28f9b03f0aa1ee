// Runs a plan's steps, each as soon as those it comes after are done.
#pragma once

#include "engine/operation.h"
#include "model/plan.h"

namespace slipway::engine {

// Each step's intent is journalled before its effect. After a failure no more are begun.
void execute(Operation& operation, const Plan& plan);

}  // namespace slipway::engine
