"""fill MEGABYTES: writes random values to this controller's etcd, outside Kubernetes' keys, until it is that large."""

import os
import subprocess
import sys
from pathlib import Path

DATABASE = Path("/var/lib/slipway/etcd/member/snap/db")
PEM = "/etc/slipway/pki/agent-etcd-client.pem"
ETCDCTL = ["etcdctl", "--cacert=/etc/slipway/pki/etcd-ca.crt", f"--cert={PEM}", f"--key={PEM}"]


def main() -> None:
    megabytes = int(sys.argv[1])
    for _ in range(megabytes - DATABASE.stat().st_size // 10**6):
        put = [*ETCDCTL, "--endpoints=https://127.0.0.1:2379", "put", f"/bench/{os.urandom(8).hex()}"]
        subprocess.run(put, input=os.urandom(10**6), stdout=subprocess.DEVNULL, check=True, timeout=60)


if __name__ == "__main__":
    main()
