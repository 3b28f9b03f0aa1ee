// Why a step is in a plan, with the old and the new value of whatever it changes. For this folder only.
#pragma once

#include "core/plan/stages.h"
#include "core/plan/subjects.h"

namespace slipway::plan {

// Every edit of the spec, for Plan::edits.
Strings edits_of(const Inputs& inputs);

// Why these components of the node restart: the fields that changed, or else what differs.
Reason reason_for(const Inputs& inputs, const Subject& subject, const Strings& components);
// The same for a change of its config that restarts nothing.
Reason reason_to_configure(const Inputs& inputs, const Subject& subject);
// `old` is empty for a new node.
Reason reason_to_label(const Inputs& inputs, const NodeGroup& group, const Marks& old);
// For a plan that has no other step.
Reason reason_to_record(const Inputs& inputs);

// The edits of fields that start with one of these. Without any, and beside Plan::edits, it is `otherwise`.
Reason reason_under(const Inputs& inputs, const Strings& prefixes, const std::string& otherwise);
// Its full text.
std::string changes_under(const Inputs& inputs, const Strings& prefixes, const std::string& otherwise);

// As Step::details has them: a line for each object that comes, goes or changes, and one for each changed field.
// A Corefile that is withheld counts as the same, since its Deployment has its digest.
bool are_same_manifests(const Strings& recorded, const Strings& wanted);
Strings manifest_changes(const Strings& from, const Strings& to);

}  // namespace slipway::plan
