slipway_layer(steward USES base model os http pki kube protocol roster backup addons)
