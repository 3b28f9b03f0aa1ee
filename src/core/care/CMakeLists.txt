slipway_layer(care USES base model render plan)
