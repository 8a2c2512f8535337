#!/usr/bin/env bash
# Sets examples/workspace up with MODULE.bazel in place of WORKSPACE, on this checkout, and tests
# it. Arguments go to `bazel test` in place of //.... So that no network is needed, the modules
# that Bazel and netparity ask for come from a local registry, as stand-ins for the built-in rules.
set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
bazel() { "$checkout/tools/bazel" --output_base="$scratch/out" "$@"; }
trap 'bazel shutdown; chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT

registry=$scratch/registry
# publish NAME VERSION...: an empty module, whose files go into $registry/sources/NAME.
publish() {
  local name=$1 version
  mkdir -p "$registry/sources/$name"
  touch "$registry/sources/$name/BUILD"
  echo "module(name = '$name')" >"$registry/sources/$name/MODULE.bazel"
  for version in "${@:2}"; do
    mkdir -p "$registry/modules/$name/$version"
    echo "module(name = '$name', version = '$version')" >"$registry/modules/$name/$version/MODULE.bazel"
    echo "{\"type\": \"local_path\", \"path\": \"$registry/sources/$name\"}" \
      >"$registry/modules/$name/$version/source.json"
  done
}

# forward FILE RULE...
forward() {
  local file=$registry/sources/$1 rule
  mkdir -p "${file%/*}"
  touch "${file%/*}/BUILD"
  for rule in "${@:2}"; do
    printf 'def %s(**kwargs):\n    native.%s(**kwargs)\n' "$rule" "$rule" >>"$file"
  done
}

cp -r "$checkout/examples/workspace" "$scratch"
cd "$scratch/workspace"
built_in=$(bazel info install_base --noenable_bzlmod)
while read -r name version; do
  publish "$name" "$version"
done < <(sed -nE 's/^bazel_dep\(name = "(\w+)", version = "([^"]+)".*/\1 \2/p' \
  "$built_in/embedded_tools/MODULE.bazel" "$checkout/MODULE.bazel")
# Bazel's module local_config_platform asks for this one.
publish platforms 0.0.7
echo '{}' >"$registry/bazel_registry.json"
# Bazel brings the real one along.
cp -r "$built_in"/platforms/* "$registry/sources/platforms"
for file in "$registry"/modules/platforms/*/MODULE.bazel; do
  echo 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")' >>"$file"
done
forward rules_cc/cc/defs.bzl cc_binary cc_library cc_test cc_toolchain cc_toolchain_suite
forward rules_python/python/defs.bzl py_binary py_library py_test
forward rules_shell/shell/sh_binary.bzl sh_binary
forward rules_shell/shell/sh_test.bzl sh_test

rm WORKSPACE
touch WORKSPACE.bzlmod
sed -i /noenable_bzlmod/d .bazelrc
cat >MODULE.bazel <<END
bazel_dep(name = "netparity")
local_path_override(module_name = "netparity", path = "$checkout")
END
bazel test --registry="file://$registry" --noshow_progress "${@:-//...}"
