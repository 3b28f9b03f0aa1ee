// The last CNI plugin of the built-in pod network. It changes nothing, and holds a new pod until its NetworkPolicy
// rules are in the kernel.
#pragma once

namespace slipway::agent {

// Speaks CNI on stdin, stdout and the environment. Returns the exit status.
int run_cni_plugin();

}  // namespace slipway::agent
