slipway_layer(steward USES base model codec render os http pki kube protocol roster backup addons)
