slipway_layer(etcd USES base model os http)
