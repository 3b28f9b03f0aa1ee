// Changing some nodes of a cluster with nobody to ask, and nothing else. The workspace must be locked.
#pragma once

#include "app/workspace/workspace.h"
#include "core/care/snapshot.h"
#include "core/model/care.h"
#include "engine/operation.h"

namespace slipway::app {

// An observer may read it.
care::ClusterSnapshot read_snapshot(kube::Client& client, bool with_pods);

// Whether the step is more than bookkeeping.
bool changes_a_node(const Step& step);

// Each throws an Error of kind `invalid` if it has refused, with nothing changed. They may be called again after a
// kill.
void perform_task(Workspace& workspace, const engine::Request& request, const Task& task);
// To the first of `specs` that needs no change to a controller. It makes or removes `nodes`, dead or not.
void resize(Workspace& workspace, engine::Request request, const std::vector<Spec>& specs, const Strings& nodes);

}  // namespace slipway::app
