#!/usr/bin/env bash
# The archive, unpacked in an odd place and run with an empty environment.
set -euxo pipefail

"$NETPARITY_CHECK_WORKER"

place="$TEST_TMPDIR/un packed"
mkdir "$place"
tar -xzf "$1" -C "$place"
cd "$place"
ln -s netparity/bin/netparity link

env -i ./link --version | grep 'oneDNN [0-9]'
env -i ./link check resnet18 --threads 2 | grep '^verdict *equivalent'
for package in libtorch onednn mkl libstdcxx cli11; do
  (($(wc -l <"netparity/licences/$package.txt") > 10))
done
[[ netparity/lib/libgomp.so.1 -ef netparity/lib/libomp.so ]]
# Only the C library is the host's.
loaded=$(env -i LD_TRACE_LOADED_OBJECTS=1 ./link)
outside=$(grep -Ev 'un packed|linux-vdso|ld-linux|lib(c|m|dl|rt|pthread|util)\.so' <<<"$loaded" || true)
[[ -z $outside ]]
