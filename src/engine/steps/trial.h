// Giving a node its next config, proving that it works, and putting the last one back if it does not.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// The files that travel beside a node's config.
std::vector<SecretFile> secrets_for(Operation& operation, Role role);
// Puts on its node those of the cluster's assets that a config uses.
void stage_for(Operation& operation, const NodeConfig& config, const Wait& wait = {});
NodeState state_of(Operation& operation, const RosterEntry& node);

// The spec's config, with only `components` started or restarted, and with none of `stopped`.
void deliver(Operation& operation, const RosterEntry& node, const Strings& components, Trial trial,
             const Strings& stopped = {});
// Returns once their processes have ended. It needs no spec, so it serves for a node that has left it.
void stop_components(Operation& operation, const RosterEntry& node, const Strings& components, Trial trial);

// Returns once the components answer their health checks and, if they are the node's own, a pod runs on it and reaches
// a Service.
void prove(Operation& operation, const RosterEntry& node, const Strings& components);

// Ends a trial with the previous config. Returns false, having done nothing, where that would be the greater harm.
bool put_back(Operation& operation, const RosterEntry& node);

// Delivers, proves and keeps; or puts back, and throws. `then` is a last part of the proof, and `first` a first part of
// the trial.
void try_out(Operation& operation, const RosterEntry& node, const Strings& components,
             const std::function<void()>& then = {}, const std::function<void()>& first = {});

}  // namespace slipway::engine
