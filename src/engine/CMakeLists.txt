slipway_layer(engine USES base model render plan care ports)
