// Results as the JSON that both commands and the server give.
#pragma once

#include "app/status/status.h"
#include "base/json_fwd.h"
#include "core/model/backup.h"

namespace slipway::app {

Json status_json(const StatusReport& report);
Json findings_json(const care::HealthVerdict& verdict);
// "key=value:Effect", as kubectl takes it.
std::string taint_text(const Taint& taint);
Json backup_json(const BackupEntry& entry);

}  // namespace slipway::app
