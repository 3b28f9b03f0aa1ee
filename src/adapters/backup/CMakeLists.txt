slipway_layer(backup USES base model codec os http pki etcd store assets LIBS dep::zstd)
