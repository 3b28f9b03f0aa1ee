slipway_layer(spec USES base model data LIBS dep::yaml)
