// Changes to etcd's members. Each looks at the members again just before it acts, whatever the plan saw.
#pragma once

#include "core/plan/quorum.h"
#include "engine/operation.h"

namespace slipway::engine {

// The nodes that are `away` are not asked.
plan::Quorum survey_etcd(Operation& operation, const Strings& away = {});

// Through the healthy member that suits it.
void change_members(Operation& operation, const plan::Quorum& quorum, const EtcdChange& change);

// Writes the voters, less `leaving`, into the record, and sends clients to just those controllers.
void record_members(Operation& operation, const plan::Quorum& quorum, const std::string& leaving = "");
void publish_controllers(Operation& operation);

// Returns once the others have quorum without the node's member, and one of them leads.
void make_way_for_restart(Operation& operation, const RosterEntry& node);
// Returns once another controller's apiserver is healthy, if there is another and this one's is.
void await_other_apiserver(Operation& operation, const RosterEntry& node);

// Clients and leadership move first.
void remove_member(Operation& operation, const RosterEntry& node);

}  // namespace slipway::engine
