slipway_layer(magnum USES base model http addons)
