#!/usr/bin/env bash
# Every x86-64 processor has sse2, and none has neon.
set -euxo pipefail

NETPARITY_WORKER='sse2 -neon -sse2x' "$1"
for wrong in 'sse2 neon:lacks neon' '-sse2:has sse2' 'ss2:lacks ss2'; do
  if message=$(NETPARITY_WORKER=${wrong%:*} "$1" 2>&1); then exit 1; fi
  [[ $message == "wrong worker: this processor ${wrong#*:},"* ]]
done
