slipway_layer(policy USES base model data codec)
