#!/bin/sh
# Joins this host to a cluster. Run it as root. It holds a secret that is good for one use.
set -eu
umask 077
folder=$(mktemp -d /var/lib/.slipway.XXXXXX)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

cat >authority.pem <<'END'
${authority}
END
cat >request.json <<'END'
${request}
END
cat >token <<'END'
${token}
END

# A host that has just booted may have no network yet.
attempts=0
while [ "$attempts" -lt 30 ]; do
  attempts=$((attempts + 1))
  # shellcheck disable=SC2041,SC2043 # a cluster may have one controller
  for server in ${servers}; do
    status=$(curl --silent --show-error --globoff --noproxy '*' --connect-timeout 5 --max-time 900 \
      --cacert authority.pem --data-binary @request.json --output slipway --write-out '%{http_code}' \
      "https://$server/v1/join/program") || continue
    if [ "$status" = 403 ]; then
      echo "error: $(sed 's/^{"error":"//; s/"}$//' slipway)" >&2
      exit 2
    elif [ "$status" = 200 ]; then
      chmod 700 slipway
      ./slipway join --token-file token "$@"
      exit
    fi
  done
  sleep 5
done
echo "error: no controller of the cluster answers" >&2
exit 1
