"""The baseline: kubeadm, on blank machines of the local provider and on the binaries that Slipway runs."""
