// The part of the store that controllers and backups hold.
#pragma once

#include "adapters/store/cluster_store.h"
#include "core/model/backup.h"

namespace slipway::app {

StoreCopy copy_of(store::ClusterStore& store, Cluster cluster, ClusterKeys keys);

// The copy's keys, with those that only the backup key opens. Throws an Error of kind `invalid` for another key.
ClusterKeys unsealed_keys(const StoreCopy& copy, const Secret& backup_key);

// Those that the store lacks.
void put_secrets_back(store::ClusterStore& store, const StoreCopy& copy);

Spec spec_in(const StoreCopy& copy, int revision);
const AssetSet& assets_in(const StoreCopy& copy, int revision);
// For the very cluster that it is a copy of, and never for one restored from it, which has machines of its own.
void put_cloud_back(store::ClusterStore& store, const StoreCopy& copy, const Secret& backup_key);

}  // namespace slipway::app
