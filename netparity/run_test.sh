#!/usr/bin/env bash
# run_test.sh BINARY check|fuzz ARGUMENT...: runs the command with its reports among the test's
# outputs. The command itself writes the JUnit results where Bazel asks for them.
set -euo pipefail

outputs=${TEST_UNDECLARED_OUTPUTS_DIR:?this runs under bazel test}
# `bazel run` sets it, but the paths here are those of the runfiles.
unset BUILD_WORKING_DIRECTORY
if [[ $2 == check ]]; then
  exec "./$1" "${@:2}" --json "$outputs/report.json" --html "$outputs/report.html"
fi
exec "./$1" "${@:2}" --json "$outputs/report.json" --out "$outputs/cases"
