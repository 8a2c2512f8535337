#!/usr/bin/env bash
# independence_test.sh FORBIDDEN SUBJECT_DEPENDENCIES OTHER_DEPENDENCIES
set -euo pipefail

if ! grep --quiet --extended-regexp "$1" "$3"; then
  echo "$1 matches nothing in $3, so this test could not fail"
  exit 1
fi
if [[ ! -s $2 ]] || grep --extended-regexp "$1" "$2"; then
  echo "$2 is empty, or holds the forbidden dependencies above"
  exit 1
fi
