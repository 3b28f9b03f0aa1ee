// Keeps a controller that a restore or a recovery has left behind from serving its old data.
#pragma once

#include "base/background_tasks.h"
#include "core/model/node_config.h"

namespace slipway::agent {

// The latest that this node has been told of.
int64_t latest_era();
void hear_of_era(int64_t era);
// etcd's data is now of that era.
void note_data_era(int64_t era);

// Whether its control plane must stay stopped: its config, its data and the latest era are not all the same.
bool is_left_behind(const NodeConfig& config);

// Asks the other controllers for their era, and calls `later` on hearing of a later one.
void watch_era(BackgroundTask& task, const NodeConfig& config, const std::function<void()>& later);

// Gives the API and its clients no time to finish requests on data that no longer counts.
void cut_off_api();

}  // namespace slipway::agent
