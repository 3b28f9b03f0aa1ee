slipway_layer(import APART USES base model data spec os addons magnum)
