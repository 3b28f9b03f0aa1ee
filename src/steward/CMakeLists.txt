slipway_layer(steward USES base model os kube)
