slipway_layer(agent USES base model data codec policy render os http pki kube etcd haproxy supervisor protocol host roster backup)
