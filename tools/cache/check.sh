#!/usr/bin/env bash
# Shows that results travel through a remote cache: tests one clone of HEAD, and then a second at
# another path. FOLDER keeps the cache for the next time.
#
#   tools/cache/check.sh [FOLDER [PORT]]
set -euo pipefail

scratch=$(mktemp -d)
entries=$(realpath -m "${1:-$scratch/cache}")
port=${2:-18080}
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
flags=(--config=ci --disk_cache= "--remote_cache=http://127.0.0.1:$port")

die() {
  echo "FAILED: $*" >&2
  exit 1
}

# Its outputs go with the scratch folder.
bazel() { tools/bazel --output_base="$PWD.out" --max_idle_secs=30 "$@"; }

finish() {
  kill "${server:-}" 2>/dev/null || true
  chmod -R u+w "$scratch"
  rm -rf "$scratch"
}
trap finish EXIT

run_tests() {
  bazel test "${flags[@]}" "$@" >"$scratch/output" 2>&1 ||
    die "bazel test $*: $(tail -n 30 "$scratch/output")"
  processes=$(grep -E '^INFO: [0-9]+ process' "$scratch/output")
  tests=$(grep '^Executed' "$scratch/output")
  echo "  $processes $tests"
}

# Internal processes only make links and write lists.
expect_all_cached() {
  [[ $processes =~ :(\ [0-9]+\ (remote\ cache\ hit|internal)[,.])+$ && $tests == "Executed 0 "* ]] ||
    die "something ran again"
}

expect_a_run() { [[ $tests == "Executed 1 "* ]] || die "the test did not run"; }

rm -f "$entries/nginx.pid"
tools/cache/serve.sh "$entries" "$port" &
server=$!
git clone --quiet . "$scratch/first"
git clone --quiet . "$scratch/second-checkout"
# nginx writes this once the port is its own.
until [[ -s $entries/nginx.pid ]]; do
  kill -0 "$server" || die "the cache did not start"
  sleep 0.2
done

echo "The first checkout fills the cache."
cd "$scratch/first"
run_tests //...
bazel shutdown

echo "The libtorch tests need no oneDNN kernel."
cd "$scratch/second-checkout"
run_tests //equivalence_tests/... --test_tag_filters=libtorch
expect_all_cached
[[ -d bazel-bin/kernels/libtorch ]] || die "nothing was built"
[[ ! -e bazel-bin/kernels/onednn && ! -e bazel-bin/kernels/simd ]] || die "a oneDNN kernel was built"

echo "The second checkout takes everything from the cache."
run_tests //...
expect_all_cached

echo "An edited oneDNN kernel runs its own tests again, and none of libtorch's."
echo "[[gnu::used, gnu::retain]] int edited_at = $(date +%s);" >>kernels/onednn/pool.cc
run_tests //equivalence_tests:libtorch
expect_all_cached
run_tests //equivalence_tests:golden_test_onednn
expect_a_run

echo "A cache that is down fails nothing."
kill "$server"
wait "$server" || true
git checkout --quiet kernels
run_tests //equivalence_tests:golden_test_onednn
expect_a_run
bazel shutdown
echo "All hold."
