// Changing where and how a cluster's state is kept. Each takes the locks, and finishes a run that was interrupted.
#pragma once

#include "adapters/store/cluster_store.h"

namespace slipway::app {

// With the keys that the environment gives.
void encrypt_state(store::ClusterStore& store, const std::string& name);
void rekey_state(store::ClusterStore& store, const std::string& name);
void decrypt_state(store::ClusterStore& store, const std::string& name);

// `typed` is the name that -c gave, if any. Returns that of the cluster that was moved.
std::string move_state(const store::Location& from, const std::string& typed, const store::Location& to);

}  // namespace slipway::app
