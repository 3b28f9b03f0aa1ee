// What `status` makes of the nodes' vitals, and what it says to do when etcd is down.
#pragma once

#include "core/model/observed.h"

namespace slipway::app {

// They match the rules in monitoring/alerts.yaml. `vitals` is by node.
Strings vitals_warnings(const Spec& spec, const Cluster& cluster, const std::map<std::string, Vitals>& vitals);

struct Members {
  Strings stopped;
  Strings with_data;  // they answer, and their etcd is not crashing
  size_t all = 0;
};

std::string advice_without_quorum(const std::string& cluster, const Members& members);

}  // namespace slipway::app
