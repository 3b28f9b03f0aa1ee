slipway_layer(pki USES base model os LIBS dep::crypto dep::sodium)
