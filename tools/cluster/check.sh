#!/usr/bin/env bash
# Starts BuildBox on loopback, and runs the suites and a sharded hunt through it. Then shows that a
# second run takes everything from the cache, and that killing the executor loses no finding.
# It takes a cold build's time, unless it is given a FOLDER that has served before.
set -euo pipefail

scratch=$(mktemp -d)
cache=$(realpath -m "${1:-$scratch/cache}")
port=${2:-50072}
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

bazel() { tools/bazel --output_base="$scratch/out" "$@"; }
trap 'kill "${executor:-}" 2>/dev/null; bazel shutdown; chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT

start_executor() {
  tools/cluster/serve.sh "$cache" "$port" >"$scratch/executor.log" 2>&1 &
  executor=$!
  until (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do
    kill -0 "$executor" || { cat "$scratch/executor.log"; exit 1; }
    sleep 1
  done
}

# With no other strategy to fall back on, an action that cannot run remotely is an error.
remote=(--remote_executor="grpc://127.0.0.1:$port" --spawn_strategy=remote --remote_retries=0
  --jobs="$(nproc)" --color=no --curses=no --noshow_progress --show_result=0)
hunt=//tools/hunts:sample

# merge NAME: sums the hunt's shards up.
merge() {
  bazel run "${remote[@]}" "${hunt}_libtorch_command" -- merge \
    "$(bazel info bazel-testlogs)/tools/hunts/sample_libtorch" -o "$scratch/$1" || (($? == 1))
}

start_executor
bazel test "${remote[@]}" //equivalence_tests/... "$hunt"
merge whole
grep -q '"symptom": "values"' "$scratch/whole/hunt.json"

echo "== again, with nothing kept here"
bazel clean
bazel test "${remote[@]}" //equivalence_tests/... "$hunt" 2>&1 | tee "$scratch/log" | tail -n 5
grep -Eq '^INFO: [0-9]+ processes: [0-9]+ remote cache hit, [0-9]+ internal\.$' "$scratch/log"

echo "== the hunt anew, with the executor killed once a shard is done"
anew=(test "${remote[@]}" --test_env="ROUND=${scratch##*/}" "$hunt")
logs=$(bazel info bazel-testlogs)
touch "$scratch/started"
bazel "${anew[@]}" &
until [[ $(find "$logs/tools/hunts" -name outputs.zip -newer "$scratch/started") ]]; do
  kill -0 $!
  sleep 0.2
done
kill -KILL "$executor"
if wait $!; then
  echo "the hunt was over before the executor was killed" >&2
  exit 1
fi
start_executor
bazel "${anew[@]}"
merge resumed
findings() { grep -E '^ {2,6}"(equivalent|graph|symptom|repeats)"' "$scratch/$1/hunt.json"; }
diff <(findings whole) <(findings resumed)
echo "all three hold"
