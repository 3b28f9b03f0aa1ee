slipway_layer(store USES base model spec codec ports os http pki)
