#!/usr/bin/env bash
# pinned.sh PYTHON REQUIREMENTS ARGUMENT...: runs Python with an overlay's packages in front.
# Both find their files beside their real paths, not beside the links among the runfiles.
python=$(readlink -f "$1")
requirements=$(readlink -f "$2")
export PYTHONPATH=${requirements%/*}/site ORT_DISABLE_TELEMETRY=1
# A remote worker has no compiled files, and may not write beside its inputs.
export PYTHONPYCACHEPREFIX=$NETPARITY_SCRATCH/compiled
exec "$python" "${@:3}"
