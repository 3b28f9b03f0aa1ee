slipway_layer(assets USES base model data os http LIBS dep::archive)
