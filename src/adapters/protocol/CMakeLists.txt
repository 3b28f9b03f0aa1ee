slipway_layer(protocol USES base model codec policy ports os http LIBS dep::zstd)
