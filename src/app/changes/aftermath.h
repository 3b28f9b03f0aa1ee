// Bringing the objects of an etcd that was founded anew into line with the cluster as it is now.
#pragma once

#include "app/workspace/workspace.h"
#include "engine/operation.h"

namespace slipway::app {

// Makes the record say which of Slipway's own objects a backup brings back, so that the next plan mends them.
void expect_objects_of(const Cluster& earlier, Cluster& cluster);

// `earlier` is null if the data is no older than the record. The nodes that are `away` get no more pods.
void tidy_up(Workspace& workspace, engine::Operation& operation, const StoreCopy* earlier, const Strings& away);

}  // namespace slipway::app
