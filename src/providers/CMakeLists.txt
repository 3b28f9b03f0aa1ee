slipway_layer(providers USES base model data codec ports os haproxy supervisor)
