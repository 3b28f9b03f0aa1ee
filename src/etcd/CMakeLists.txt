slipway_layer(etcd USES base model http)
