slipway_layer(roster USES base model codec os http pki kube)
