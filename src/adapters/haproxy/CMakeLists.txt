slipway_layer(haproxy USES base model data codec os)
