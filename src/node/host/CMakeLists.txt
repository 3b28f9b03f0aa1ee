slipway_layer(host USES base model data codec policy os supervisor)
