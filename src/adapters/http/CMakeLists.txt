slipway_layer(http USES base os LIBS dep::ssl)
