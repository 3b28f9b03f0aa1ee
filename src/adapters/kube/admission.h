// Getting Slipway's own writes past the admission webhooks and policies that a cluster's users have installed.
//
// The apiserver exempts no user, not even system:masters. It exempts only the objects that configure admission. So when
// a webhook or a policy refuses one of these writes, it is given a match condition that skips them, and nothing else.
#pragma once

#include "adapters/kube/client.h"

namespace slipway::kube {

// Whether the request writes something that Slipway needs to run the cluster. An add-on's objects are the user's.
bool is_own_write(const http::Request& request);

// Gives the condition to whatever webhook or policy the response names. Returns whether there is one, in which case the
// request is worth sending again once the apiserver has read the change.
bool exempt(Client& client, const http::Request& request, const http::Response& refusal);

// A webhook that answers may have good reason to refuse an eviction, so evictions skip only one that could not be
// called, and only until this is called.
void end_eviction_exemptions(Client& client);

// Creates the pod as it is given, though a webhook or a policy would add containers to it or change their images.
void create_own_pod(Client& client, const Json& pod);

}  // namespace slipway::kube
