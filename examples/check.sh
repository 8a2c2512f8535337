#!/usr/bin/env bash
# Sets workspace/ up outside the checkout as a user would, with HEAD from a git URL, and runs its
# tests. Arguments go to `bazel test`; with --nobuild it only fetches and analyses.
set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
bazel() { tools/bazel --output_base="$scratch/out" "$@"; }
trap 'bazel shutdown; chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT

cp -r "$checkout/examples/workspace" "$scratch"
cd "$scratch/workspace"
mkdir tools
cp "$checkout"/tools/bazel{,.lock} tools/
sed -i "s|NETPARITY_GIT_URL|file://$checkout|; s|NETPARITY_COMMIT|$(git -C "$checkout" rev-parse HEAD)|" WORKSPACE

if [[ ${1:-} == --nobuild ]]; then
  bazel build --noshow_progress "$@" //...
  exit
fi
bazel test --noshow_progress "$@" //...
grep -q '<testcase name="./my_model.onnx" classname="onednn"' bazel-testlogs/my_model_onednn/test.xml
grep -rq report.html bazel-testlogs/my_model_onednn/test.outputs_manifest
bazel run --noshow_progress "$@" :my_netparity -- inspect my_model.onnx --explain |
  grep 'MultiplyByReciprocal .* rewritten'
