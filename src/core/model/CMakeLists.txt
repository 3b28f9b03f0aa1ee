slipway_layer(model USES base)
