slipway_layer(host USES base model data codec os supervisor)
