slipway_layer(kube USES base model ports os http)
