// What an agent learns from the API, under its read-only identity.
#pragma once

#include "agent/pod_network.h"
#include "haproxy/balancer.h"

namespace slipway::agent {

// The controllers' addresses go to the balancer, and the route table to the pod network.
void follow_tables(Chore& chore, const NodeConfig& config, haproxy::Balancer& balancer, PodRoutes& routes);

// A Service's EndpointSlices go to its frontend.
void follow_service(Chore& chore, const NodeConfig& config, const Frontend& frontend, haproxy::Balancer& balancer);

}  // namespace slipway::agent
