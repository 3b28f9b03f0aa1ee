slipway_layer(protocol USES base model codec ports os http LIBS dep::zstd)
