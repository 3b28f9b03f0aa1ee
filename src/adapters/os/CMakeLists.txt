slipway_layer(os USES base LIBS dep::netlink)
