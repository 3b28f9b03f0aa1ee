slipway_layer(engine USES base model render plan ports)
