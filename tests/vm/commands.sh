#!/usr/bin/env bash
# Runs in the guest, on its second serial port. It reads lines of "ID SECONDS SCRIPT" and answers each with
# "ID STATUS STDOUT STDERR". The script and its output are in base64.
set -u
exec <>/dev/ttyS1 >&0
stty raw -echo
echo ready
while read -r id seconds script; do
  base64 -d <<<"$script" >/run/command
  timeout --kill-after=10 "$seconds" bash -euo pipefail /run/command </dev/null >/run/command.out 2>/run/command.err
  echo "$id $? $(base64 -w0 /run/command.out) $(base64 -w0 /run/command.err)"
done
