#!/usr/bin/env bash
export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$PWD:$PWD/python
if [[ -n ${XML_OUTPUT_FILE:-} ]]; then
  export PYTEST_ADDOPTS="--junitxml=$XML_OUTPUT_FILE --basetemp=$TEST_TMPDIR/pytest"
  export MPLCONFIGDIR=$TEST_TMPDIR
fi
# Python finds its packages beside its real path, not beside the link among the runfiles.
exec "$(readlink -f "$1")" "${@:2}"
