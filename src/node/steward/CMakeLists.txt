slipway_layer(steward USES base model codec policy render os http pki kube protocol roster backup addons)
