#!/usr/bin/env bash
export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$PWD:$PWD/python
"${NETPARITY_CHECK_WORKER:-true}" || exit
if [[ -n ${XML_OUTPUT_FILE:-} ]]; then
  export PYTEST_ADDOPTS="--junitxml=$XML_OUTPUT_FILE --basetemp=$TEST_TMPDIR/pytest"
  export MPLCONFIGDIR=$TEST_TMPDIR
fi
# Python finds its packages beside its real path, not beside the link among the runfiles.
python=$(readlink -f "$1")
# A remote worker has no compiled files, and each process would compile all that it imports.
if [[ -n ${TEST_TMPDIR:-} && ! -d ${python%/bin/*}/lib/${python##*/}/__pycache__ ]]; then
  export PYTHONDONTWRITEBYTECODE='' PYTHONPYCACHEPREFIX=$TEST_TMPDIR/compiled
fi
exec "$python" "${@:2}"
