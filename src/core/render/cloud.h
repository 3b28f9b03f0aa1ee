// From a spec to what a cloud's module is given.
#pragma once

#include "base/json_fwd.h"
#include "core/model/cloud.h"

namespace slipway::render {

// On a cloud's machine.
inline const std::string kCloudHostKey = "/etc/ssh/slipway_host_key";
inline const std::string kCloudAuthorizedKeys = "/etc/ssh/authorized_keys." + kCloudUser;
inline const std::string kVolumesUnit = "slipway-volumes.service";

// The values of clouds/variables.tf. A machine that is released is left out, and of one that is `lost` all but its
// volumes. With no login key, as for an export, the first of authorizedKeys stands in.
Json cloud_variables(const Spec& spec, const std::string& cluster_id, const CloudRecord& record, const CloudKeys& keys,
                     const Strings& lost = {});

// The variable `rules`.
Json firewall_rules(const Spec& spec);
// Whether packets leave a machine from an address that the cloud did not give it.
bool sends_unencapsulated(const NetworkSpec& network);

// cloud-config or Ignition, which makes a login and mounts volumes. With no host key, the machine makes its own.
std::string user_data(const std::string& hostname, const MachineSpec& shape, const Strings& authorized_keys,
                      const Secret& host_key);
Strings authorized_keys(const Spec& spec, const CloudKeys& keys);

}  // namespace slipway::render
