slipway_layer(kube USES base model care ports os http)
