#!/usr/bin/env bash
# Python finds its packages beside its real path, not beside the link among the runfiles.
PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$PWD exec "$(readlink -f "$1")" "${@:2}"
