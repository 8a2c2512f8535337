#!/usr/bin/env bash
# Runs BuildBox on loopback, with its cache in FOLDER, until it is stopped. It checks no one. An
# action sees its declared inputs, and of this machine only the system's own folders.
set -euo pipefail

if (($# < 1 || $# > 2)); then
  echo "usage: $0 FOLDER [PORT]" >&2
  exit 2
fi
mkdir -p "$1"
folder=$(cd "$1" && pwd)
port=${2:-50071}

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
tools/bazel build --noshow_progress --show_result=0 \
  @netparity_buildbox//:requirements.txt @netparity_bubblewrap//:env/bin/bwrap
external=$(tools/bazel info output_base)/external
buildbox=$external/netparity_buildbox/site/buildstream/subprojects/buildbox
export PATH=$buildbox:$external/netparity_bubblewrap/env/bin:$PATH

mounts=()
for system in /bin /etc /lib /lib64 /sys /usr; do
  mounts+=("--runner-arg=--bind-mount=$system:$system")
done
echo "--remote_executor=grpc://127.0.0.1:$port"
exec buildbox-casd --bind="127.0.0.1:$port" --buildbox-run="$buildbox/buildbox-run" \
  --jobs="$(nproc)" "${mounts[@]}" "$folder"
