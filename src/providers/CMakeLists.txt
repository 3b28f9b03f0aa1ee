slipway_layer(providers USES base model data codec render ports os http pki haproxy supervisor store protocol host)
