slipway_layer(ports USES base model care)
