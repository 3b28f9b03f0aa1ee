slipway_layer(app USES base model data codec spec render plan care ports engine os http pki kube supervisor store assets protocol host roster providers agent steward backup addons)
