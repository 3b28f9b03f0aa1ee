// The history of a cluster's specs.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// Of each kind, for one revision. The first and the latest are kept.
constexpr size_t kMostAttempts = 20;

// Whether the request is for what the store's latest revision already holds.
bool is_recorded(Operation& operation);
// Makes the request's spec the latest revision. `also` changes the record in the same write.
void add_revision(Operation& operation, const std::function<void(Cluster&)>& also = {});
// The latest revision is tried again. If its last attempt failed or had another message, the history keeps that too.
void note_another_attempt(Operation& operation);

// "LEAD: MESSAGE", or the lead alone.
std::string prefixed(const std::string& lead, const std::string& message);

// A revision that has once been applied in full stays good.
void set_outcome(Operation& operation, Outcome outcome);

// The revision that `rollback` returns to: the one that is named, or else the last good one before what runs now.
const Revision& rollback_target(const Cluster& cluster, std::optional<int> named);

}  // namespace slipway::engine
