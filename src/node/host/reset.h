// Taking a node off its host: all that Slipway made goes, and nothing else.
#pragma once

#include "base/text.h"

namespace slipway::host {

// What becomes of a controller's folder of backups.
enum class Backups : bool { keep, remove };

// It does nothing to a host that is not of that cluster. It may be repeated.
void reset(const std::string& cluster_id, Backups backups);

// Its parts, in order. Pods get a few seconds to stop.
void stop_components();
void remove_pods();
void remove_network();

// Only kube-proxy's, from a node that stays.
void remove_service_rules();

}  // namespace slipway::host
