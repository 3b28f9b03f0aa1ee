#!/usr/bin/env bash
# Runs a real S3 server on loopback, for tests, until stdin ends. It prints its URL once it has the bucket "state".
# The keys "writer" and "reader" have the secrets "writer-secret" and "reader-secret".
# In its first 15 seconds, this release holds up every write but the first.
set -euo pipefail

# Debian 12 has no seaweedfs.
weed="${XDG_CACHE_HOME:-$HOME/.cache}/slipway-tools/seaweedfs/bin/weed"
if [ ! -x "$weed" ]; then
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "${weed%/bin/weed}" --override-channels -c conda-forge seaweedfs=4.18 >&2
  elif ! weed=$(command -v weed); then
    echo "error: the tests of S3 stores need seaweedfs's weed on PATH, or micromamba to install it" >&2
    exit 1
  fi
fi

# Eight free ports in a row, below those that the kernel hands out.
for _ in {1..50}; do
  port=$((20000 + RANDOM % 1000 * 8))
  [ -n "$(ss -Htan "sport >= :$port and sport < :$((port + 8))")" ] || break
done

folder=$(mktemp -d)
cd "$folder"
cat >identities.json <<'JSON'
{"identities": [
  {"name": "writer", "credentials": [{"accessKey": "writer", "secretKey": "writer-secret"}],
   "actions": ["Admin", "Read", "List", "Write"]},
  {"name": "reader", "credentials": [{"accessKey": "reader", "secretKey": "reader-secret"}],
   "actions": ["Read", "List"]}]}
JSON

# It would take the caller's AWS variables for another identity.
env -i "$weed" server -dir="$folder" -ip=127.0.0.1 -ip.bind=127.0.0.1 \
  -s3 -s3.config=identities.json -s3.port="$port" -s3.port.grpc=$((port + 1)) -s3.port.iceberg=0 \
  -master.port=$((port + 2)) -master.port.grpc=$((port + 3)) -master.telemetry=false -master.volumeSizeLimitMB=16 \
  -volume.port=$((port + 4)) -volume.port.grpc=$((port + 5)) -volume.max=50 \
  -filer.port=$((port + 6)) -filer.port.grpc=$((port + 7)) -filer.localSocket=filer.sock -s3.localSocket=s3.sock \
  >log 2>&1 </dev/null &
server=$!

# Asked to stop, it takes half a minute.
stop() {
  { kill -KILL "$server" && wait "$server"; } 2>/dev/null || true
  rm -rf "$folder" /tmp/seaweedfs-{s3-grpc-$((port + 1)),master-grpc-$((port + 3))}.sock \
    /tmp/seaweedfs-{volume-grpc-$((port + 5)),filer-grpc-$((port + 7))}.sock
}
trap stop EXIT

is_listening() { [ -n "$(ss -Htln "sport = :$port")" ]; }
for _ in {1..600}; do
  if is_listening || ! kill -0 "$server"; then break; fi
  sleep 0.1
done
if ! is_listening || ! timeout 60 env -i "$weed" shell -master="127.0.0.1:$((port + 2)).$((port + 3))" \
  -filer="127.0.0.1:$((port + 6)).$((port + 7))" <<<"s3.bucket.create -name state" >>log 2>&1; then
  tail -n 20 log >&2
  echo "error: seaweedfs did not start" >&2
  exit 1
fi

echo "http://127.0.0.1:$port"
read -r -t 1800 _ || true
