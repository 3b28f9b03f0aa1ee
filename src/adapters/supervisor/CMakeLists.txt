slipway_layer(supervisor USES base model codec os)
