#!/usr/bin/env bash
# tools/bazel run //tools/lint [-- --fix]
set -uo pipefail

# The first argument, which Bazel gives, is one of the linters; the others lie beside it.
bin=$(dirname "$(readlink -f "$1")")
cd "$BUILD_WORKSPACE_DIRECTORY" || exit 2
status=0

# lint PATTERN... -- COMMAND...: runs the command on the files that match and git does not ignore.
lint() {
  local patterns=() files=() file
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  shift
  while IFS= read -r -d '' file; do
    [[ -e $file ]] && files+=("$file")
  done < <(git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}")
  ((${#files[@]} == 0)) || "$@" "${files[@]}" || status=1
}

starlark=('*.bzl' '*BUILD' WORKSPACE MODULE.bazel)
if [[ ${2:-} == --fix ]]; then
  lint '*.cc' '*.h' '*.proto' -- "$bin/clang-format" -i
  lint "${starlark[@]}" -- "$bin/buildifier"
  lint '*.py' -- "$bin/ruff" format --quiet
fi
lint '*.cc' '*.h' '*.proto' -- "$bin/clang-format" --dry-run --Werror
# With WORKSPACE and Bazel 7, these rules are native and need no load.
native=-native-cc-library,-native-cc-toolchain,-native-sh-binary,-native-sh-test,-native-cc-info,-native-cc-common
lint "${starlark[@]}" -- "$bin/buildifier" -mode=check -lint=warn -warnings="$native"
lint '*.sh' tools/bazel .ci/run -- "$bin/shellcheck"
lint '.github/workflows/*' -- "$bin/actionlint" -shellcheck "$bin/shellcheck"
lint '*.py' -- "$bin/ruff" format --quiet --check
lint '*.py' -- "$bin/ruff" check --quiet
lint '*.py' ':!*_test.py' ':!*conftest.py' -- "$bin/python" -m mypy --no-error-summary
# The example stands for users' code, so it must keep working as it was released.
(cd examples/workspace && sha256sum --check --quiet ../../tools/tests/release_0_1/example.sha256) ||
  status=1
exit "$status"
