"""Times SmolLM2-135M in netparity, onnxruntime-genai, ONNX Runtime, OpenVINO and llama.cpp."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import numpy as np

from benchmarks.peers.decoders import files, worker
from benchmarks.peers.workers import Worker, WorkerError, environment

_OURS = "netparity"
_TURN_SECONDS = 0.15
_LEAST_ROUNDS = 7
_WEIGHTS = 134.5e6
_CACHE_BYTES_FOR_TOKEN = 2 * 30 * 3 * 64 * 4
# In L2, against ours. With 4 bits the peers round the activations too.
_LARGEST_ERROR = {"fp32": 1e-3, "int4": 0.2}


@dataclass(frozen=True)
class Case:
    precision: str
    past: int
    count: int

    def bytes_read(self, engine: str) -> float:
        """The least that the engine's own form of the weights allows, with the cache."""
        scale_bytes = 2 if engine in (_OURS, "llama.cpp") else 4
        floats = 2 if engine == _OURS else 4
        for_weight = floats if self.precision == "fp32" else 0.5 + scale_bytes / 32
        return for_weight * _WEIGHTS + _CACHE_BYTES_FOR_TOKEN * self.past


_CASES = {
    "step_32": Case("fp32", 32, 1),
    "step_2048": Case("fp32", 2048, 1),
    "prefill_128": Case("fp32", 0, 128),
    "int4_step_32": Case("int4", 32, 1),
    "int4_prefill_128": Case("int4", 0, 128),
    "step_8191": Case("fp32", 8191, 1),
}


def _folder(engine: str, precision: str, cache: Path) -> Path:
    if engine == "llama.cpp":
        return files.for_llama(cache, precision)
    if precision != "fp32" or engine in ("genai", "onnxruntime"):
        return files.from_genai(cache, precision)
    return (files.from_optimum_with_last_row if engine == "openvino" else files.from_optimum)(cache)


def _require_equivalent(args: argparse.Namespace, precision: str) -> None:
    model = _folder(_OURS, precision, args.cache) / "model.onnx"
    command = [args.netparity, "check", model, "--assume", "attention_mask:no-left-padding"]
    done = subprocess.run([*command, f"--threads={args.threads}"], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{model} is not equivalent:\n{done.stdout}{done.stderr}")


def _start(
    args: argparse.Namespace, case: Case, stack: ExitStack, entries: dict[str, dict[str, Any]]
) -> dict[str, Worker]:
    """Those that give our logits. The others' entries say why they are not timed."""
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    workers = {}
    for engine in args.engines:
        result = scratch / f"{engine}.npy"
        folder = _folder(engine, case.precision, args.cache)
        words = [engine, folder, args.threads, case.past, case.count, result]
        command = [sys.executable, "-m", worker.__name__, *words]
        try:
            started = stack.enter_context(closing(Worker(command, environment("generators"))))
        except WorkerError as failure:
            if engine == _OURS:
                raise
            entries[engine] = {"failure": str(failure)}
            continue
        ours = np.load(scratch / f"{_OURS}.npy")
        error = float(np.linalg.norm(np.load(result) - ours) / np.linalg.norm(ours))
        entries[engine] = {"relative_error": error, "milliseconds": []}
        if error <= _LARGEST_ERROR[case.precision]:
            workers[engine] = started
        else:
            entries[engine] = {"failure": f"its logits are off by {error:.1e}"}
    return workers


def _race(args: argparse.Namespace, case: Case) -> dict[str, Any]:
    entries: dict[str, dict[str, Any]] = {}
    bandwidths: list[float] = []
    with ExitStack() as stack:
        workers = _start(args, case, stack, entries)
        command = [args.own_worker, "--bandwidth", "--threads", args.threads]
        memory = stack.enter_context(closing(Worker(command)))
        order = list(workers)
        start = time.monotonic()
        while len(bandwidths) < _LEAST_ROUNDS or time.monotonic() - start < args.seconds:
            bandwidths.append(memory.take_turn(_TURN_SECONDS / 3))
            for engine in order:
                entries[engine]["milliseconds"].append(workers[engine].take_turn(_TURN_SECONDS))
            order = order[1:] + order[:1]
        for engine, timed in workers.items():
            times = np.array(entries[engine]["milliseconds"])
            entries[engine] |= {
                "median_ms": median(times),
                "speedups": quantiles(times / entries[_OURS]["milliseconds"]),
                "share_of_bandwidth": median(case.bytes_read(engine) / times / 1e6 / bandwidths),
                "peak_megabytes": timed.peak_megabytes(),
            }
    return {"gigabytes_per_second": median(bandwidths), "engines": entries}


def _table(name: str, race: dict[str, Any]) -> str:
    lines = [
        f"{name}: memory gives {race['gigabytes_per_second']:.1f} GB/s",
        f"  {'engine':<19}{'ms':>9}  {'we are, times as fast':<22}"
        f"{'of that':>8}{'MB':>7}{'error':>9}",
    ]
    for engine, entry in race["engines"].items():
        if "failure" in entry:
            lines.append(f"  {engine:<19}not timed: {entry['failure']}")
            continue
        ratio = "" if engine == _OURS else "{1:.2f} ({0:.2f}-{2:.2f})".format(*entry["speedups"])
        lines.append(
            f"  {engine:<19}{entry['median_ms']:>9.2f}  {ratio:<22}"
            f"{entry['share_of_bandwidth']:>8.0%}"
            f"{entry['peak_megabytes']:>7.0f}{entry['relative_error']:>9.0e}"
        )
    return "\n".join(lines)


def _parse_arguments() -> argparse.Namespace:
    # `bazel run` starts us among the runfiles.
    callers_path = Path(os.environ.get("BUILD_WORKING_DIRECTORY", ".")).joinpath
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    parser = argparse.ArgumentParser(prog="decoders", description=__doc__)
    parser.add_argument("netparity", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("own_worker", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--cases", nargs="+", choices=_CASES, default=list(_CASES)[:4])
    parser.add_argument("--engines", nargs="+", choices=worker.ENGINES, default=[*worker.ENGINES])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=15, help="to time each case for")
    parser.add_argument("--no-check", action="store_true", help="for a build that was checked")
    parser.add_argument("--json", type=callers_path)
    parser.add_argument("--cache", type=callers_path, default=cache / "netparity" / "peers")
    args = parser.parse_args()
    if args.threads < 1:
        parser.error("--threads must be at least 1")
    args.engines = list(dict.fromkeys([_OURS, *args.engines]))
    return args


def main() -> int:
    args = _parse_arguments()
    for precision in set() if args.no_check else {_CASES[name].precision for name in args.cases}:
        _require_equivalent(args, precision)
    races = {}
    for name in args.cases:
        races[name] = _race(args, _CASES[name])
        print(_table(name, races[name]), flush=True)
    if args.json:
        args.json.write_text(
            json.dumps({"schema": 1, "threads": args.threads, "cases": races}, indent=2)
        )
    return int(
        any("failure" in entry for race in races.values() for entry in race["engines"].values())
    )


if __name__ == "__main__":
    sys.exit(main())
