slipway_layer(plan USES base model spec render)
