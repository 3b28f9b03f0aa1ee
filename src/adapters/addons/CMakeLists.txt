slipway_layer(addons USES base model data codec spec ports os http pki kube store assets LIBS dep::zstd)
