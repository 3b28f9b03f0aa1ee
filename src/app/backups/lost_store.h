// Making a store again from the copy that a controller keeps.
#pragma once

#include "app/workspace/workspace.h"
#include "core/model/backup.h"
#include "engine/approval.h"

namespace slipway::app {

// The latest that any of these controllers has, or the one that `node` has if that is not empty.
StoreCopy copy_on_hosts(Workspace& workspace, const Spec& spec, const std::string& node);
StoreCopy copy_on_local_machines(const std::string& cluster, const std::string& node);
StoreCopy copy_in_file(const std::string& file);

// Whether rebuild_store() has made new keys for `stored`, and has not yet got as far as telling the controllers'
// copies.
bool is_half_rebuilt(const Cluster& stored, const StoreCopy& copy);

// Without the backup key, the operators' authority and the backup key are made anew, and each node is told of them.
// Nothing restarts. The workspace must be locked.
void rebuild_store(Workspace& workspace, const StoreCopy& copy, const std::optional<Secret>& backup_key,
                   Duration patience, engine::Approver& approver);

// Whether the store has whole keys of that cluster, which are no older than the copy's.
bool keeps_its_keys(store::ClusterStore& store, const StoreCopy& copy);
// Throws unless the store lacks the cluster, has damaged files of it, or is half rebuilt. Returns notes for the
// operator.
Strings admit_recovery(store::ClusterStore& store, const StoreCopy& copy, const std::string& store_name);

}  // namespace slipway::app
