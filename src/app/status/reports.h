// Results as the JSON that both commands and the server give.
#pragma once

#include "app/status/status.h"
#include "base/json_fwd.h"
#include "core/model/backup.h"

namespace slipway::app {

Json status_json(const StatusReport& report);
Json backup_json(const BackupEntry& entry);

}  // namespace slipway::app
