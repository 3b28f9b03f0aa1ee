# A kubeadm patch: CoreDNS reads the Corefile in its image.
spec:
  template:
    spec:
      containers:
        - name: coredns
          args: [-conf, /Corefile]
