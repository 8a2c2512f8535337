#!/usr/bin/env bash
# run_test.sh BINARY check|fuzz ARGUMENT...: runs the command with its reports among the test's
# outputs. The command itself writes the JUnit results where Bazel asks for them.
set -euo pipefail

outputs=${TEST_UNDECLARED_OUTPUTS_DIR:?this runs under bazel test}
"$NETPARITY_CHECK_WORKER"
# `bazel run` sets it, but the paths here are those of the runfiles.
unset BUILD_WORKING_DIRECTORY
# For a candidate command too.
export TMPDIR=${TEST_TMPDIR:-${TMPDIR:-/tmp}}
if [[ $2 == check ]]; then
  exec "./$1" "${@:2}" --json "$outputs/report.json" --html "$outputs/report.html" \
    --witness "$outputs/witnesses"
fi
shard=()
if [[ -n ${TEST_TOTAL_SHARDS:-} ]]; then
  shard=(--shards "$TEST_TOTAL_SHARDS" --shard "$TEST_SHARD_INDEX")
  [[ -z ${TEST_SHARD_STATUS_FILE:-} ]] || touch "$TEST_SHARD_STATUS_FILE"
fi
status=0
"./$1" "${@:2}" "${shard[@]}" --json "$outputs/report.json" --out "$outputs/cases" || status=$?
# A run that was cut short, or in which the tool never worked, has no equivalent graphs to report.
if [[ -n ${NETPARITY_FINDINGS_PASS:-} && ($status == 1 || $status == 4) ]] &&
  grep -q '^  "equivalent": [1-9]' "$outputs/report.json"; then
  status=0
fi
exit "$status"
