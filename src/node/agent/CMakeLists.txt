slipway_layer(agent USES base model data codec render os http pki kube etcd haproxy supervisor protocol host roster backup)
