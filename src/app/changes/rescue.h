// Restoring a backup, and recovering from the loss of quorum. The workspace must be locked.
#pragma once

#include "app/backups/backups.h"
#include "engine/operation.h"

namespace slipway::app {

// Shows the notes and asks the question. It throws unless the operator agrees, and nothing has been changed by then.
using Consent = std::function<void(const Strings& notes, const std::string& question)>;

// In place; or, if the store has no such cluster, as a new one. `command` is what resumes it.
void restore(Workspace& workspace, engine::Request request, const OpenBackup& backup, const std::string& command,
             const Consent& consent);

// From the data that one controller has.
void recover(Workspace& workspace, engine::Request request, const RosterEntry& survivor, const Consent& consent);

// The latest from before an upgrade that the programs of that revision can read. Null if there is none.
std::unique_ptr<OpenBackup> backup_for_rollback(Workspace& workspace, const Revision& target);

}  // namespace slipway::app
