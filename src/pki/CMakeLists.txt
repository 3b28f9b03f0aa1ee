slipway_layer(pki USES base model LIBS dep::crypto)
