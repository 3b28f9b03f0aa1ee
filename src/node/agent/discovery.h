// What an agent learns from the API, under its read-only identity.
#pragma once

#include "adapters/haproxy/balancer.h"
#include "node/agent/pod_network.h"

namespace slipway::agent {

// The controllers' addresses go to the balancer, and the route table to the pod network.
void follow_tables(BackgroundTask& task, const NodeConfig& config, haproxy::Balancer& balancer, PodRoutes& routes);

// A Service's EndpointSlices go to its frontend.
void follow_service(BackgroundTask& task, const NodeConfig& config, const Frontend& frontend,
                    haproxy::Balancer& balancer);

}  // namespace slipway::agent
