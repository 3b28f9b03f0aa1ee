slipway_layer(render USES base model data)
