slipway_layer(server APART USES base model data codec spec plan care ports engine os http pki kube store addons magnum app)
