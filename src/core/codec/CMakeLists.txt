slipway_layer(codec USES base model)
