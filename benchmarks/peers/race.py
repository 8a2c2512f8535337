"""Checks one model on every engine, and then times those that are right in interleaved rounds."""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from benchmarks.peers import peer_worker, quantized
from benchmarks.peers.workers import Worker, WorkerError

OURS = "netparity"
# Ourselves with something taken away, to measure what it brings.
HANDICAPPED = ["netparity_direct", "netparity_1_thread"]
# On a quantised model: ONNX Runtime without saturation, and ourselves on the float model with
# direct kernels.
ONLY_FOR_CODES = ["onnxruntime_exact", "netparity_float"]
ENGINES = [OURS, *peer_worker.ENGINES, *HANDICAPPED, "netparity_float"]

_TURN_SECONDS = 0.15
_LEAST_ROUNDS = 7
# In L2, against the reference. These only tell a peer that computes something else.
LARGEST_ERROR = {"f32": 1e-3, "bf16": 0.2}
# Flipped codes hide as much as that in a quantised model, so there the check judges each peer.
_RUNNERS = {
    "onnxruntime": "run_onnxruntime.py {model} {inputs} {outputs}",
    "onnxruntime_exact": (
        "run_onnxruntime.py {model} {inputs} {outputs} session.x64quantprecision=1"
    ),
    "openvino": "run_openvino.py {model} {inputs} {outputs}",
}


@dataclass(frozen=True)
class Settings:
    netparity: Path
    own_worker: Path
    engines: list[str]
    threads: int
    precision: str
    isa: str | None
    tuning_file: Path | None
    seconds: float


@dataclass(frozen=True)
class Subject:
    name: str
    model: Path
    inputs: Path
    # Whether PyTorch can run it too.
    has_module: bool = False

    @staticmethod
    def in_folder(folder: Path, *, has_module: bool = False) -> "Subject":
        return Subject(folder.name, folder / "model.onnx", folder / "inputs.npz", has_module)


@dataclass
class Entry:
    """What was measured of one engine."""

    failure: str | None = None
    # Why its result is wrong, if it is timed all the same.
    wrong: str | None = None
    relative_error: float = 0
    load_seconds: float = 0
    peak_megabytes: float = 0
    # For each round.
    milliseconds: list[float] = field(default_factory=list)


@dataclass
class Race:
    model: str
    # The report of `netparity check`.
    check: dict[str, Any]
    entries: dict[str, Entry] = field(default_factory=dict)
    # For each round.
    peak_gflops: list[float] = field(default_factory=list)


def _netparity(settings: Settings, command: str, subject: Subject, *arguments: object) -> None:
    words = [settings.netparity, command, subject.model, "--inputs", subject.inputs, *arguments]
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if done.stderr and done.returncode != 0:
        raise WorkerError(done.stderr.strip())


def _own_flags(settings: Settings, threads: int) -> list[object]:
    return [
        *["--threads", threads, "--precision", settings.precision],
        *(["--isa", settings.isa] if settings.isa else []),
    ]


def _command(settings: Settings, engine: str, subject: Subject, result: Path) -> list[object]:
    if engine in peer_worker.ENGINES:
        arguments = [
            engine,
            subject.model,
            subject.inputs,
            settings.threads,
            settings.precision,
            result,
        ]
        return [sys.executable, "-m", peer_worker.__name__, *arguments]
    if engine == "netparity_float":
        subject = Subject.in_folder(subject.model.with_name("float"))
    return [
        *[
            settings.own_worker,
            "--model",
            subject.model,
            "--inputs",
            subject.inputs,
            "--result",
            result,
        ],
        *_own_flags(settings, 1 if engine == "netparity_1_thread" else settings.threads),
        *(["--direct"] if engine in ("netparity_direct", "netparity_float") else []),
        *(["--tuning-file", settings.tuning_file] if settings.tuning_file else []),
    ]


def check(settings: Settings, subject: Subject, scratch: Path) -> tuple[dict[str, Any], Any]:
    """Gives our report, and the reference's output. Raises WorkerError unless it is equivalent."""
    tuning = ["--tune", "--tuning-file", settings.tuning_file] if settings.tuning_file else []
    report = scratch / "report.json"
    flags = [*_own_flags(settings, settings.threads), *tuning]
    _netparity(settings, "check", subject, *flags, "--json", report)
    _netparity(settings, "run", subject, "--backend", "libtorch", "--outputs", scratch / "expected")
    found = json.loads(report.read_text())
    if found["verdict"] != "equivalent":
        raise WorkerError(f"{found['verdict']}: {'; '.join(found['reasons'])}")
    expected = min((scratch / "expected").glob("*.npy"), key=lambda file: unquote(file.stem))
    return found, np.load(expected)


def _fault_of(settings: Settings, engine: str, subject: Subject, scratch: Path) -> str | None:
    if engine not in _RUNNERS:
        return None
    report = scratch / "peer.json"
    command = f"{shlex.quote(sys.executable)} tools/runners/{_RUNNERS[engine]}"
    try:
        _netparity(
            settings, "check", subject, "--candidate-cmd", command, "--search", 0, "--json", report
        )
    except WorkerError as error:
        return f"it cannot be checked: {error}".splitlines()[0]
    found = json.loads(report.read_text())
    if "blame" not in found:
        return "; ".join(found["reasons"]) or None
    return f"at {', '.join(found['blame']['nodes'])}: {found['blame']['detail'] or 'other values'}"


def _engines_for(settings: Settings, subject: Subject) -> list[str]:
    engines = [
        name for name in settings.engines if subject.has_module or not name.startswith("pytorch")
    ]
    if subject.name not in quantized.MODELS:
        return [name for name in engines if name not in ONLY_FOR_CODES]
    has_float = subject.model.with_name("float").exists()
    return list(dict.fromkeys(engines + (ONLY_FOR_CODES if has_float else [])))


def _time(race: Race, workers: dict[str, Worker], peak: Worker, seconds: float) -> None:
    order = list(workers)
    start = time.monotonic()
    while len(race.peak_gflops) < _LEAST_ROUNDS or time.monotonic() - start < seconds:
        race.peak_gflops.append(peak.take_turn(_TURN_SECONDS / 5))
        for engine in order:
            race.entries[engine].milliseconds.append(workers[engine].take_turn(_TURN_SECONDS))
        order = order[1:] + order[:1]
    for engine, worker in workers.items():
        race.entries[engine].peak_megabytes = worker.peak_megabytes()


def run_race(settings: Settings, subject: Subject) -> Race:
    with ExitStack() as stack:

        def start(command: list[object]) -> Worker:
            worker = Worker(command)
            stack.callback(worker.close)
            return worker

        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        report, expected = check(settings, subject, scratch)
        race = Race(subject.name, report)
        workers = {}
        for engine in _engines_for(settings, subject):
            entry = race.entries[engine] = Entry()
            result = scratch / f"{engine}.npy"
            try:
                worker = start(_command(settings, engine, subject, result))
            except WorkerError as error:
                entry.failure = str(error)
                continue
            entry.load_seconds = worker.first_answer
            difference = np.load(result) - expected
            entry.relative_error = float(np.linalg.norm(difference) / np.linalg.norm(expected))
            if subject.name in quantized.MODELS:
                entry.wrong = _fault_of(settings, engine, subject, scratch)
                workers[engine] = worker
            elif entry.relative_error <= LARGEST_ERROR[settings.precision]:
                workers[engine] = worker
            else:
                entry.failure = f"its output is off by {entry.relative_error:.1e}"
        peak = start([settings.own_worker, *_own_flags(settings, settings.threads)])
        _time(race, workers, peak, settings.seconds)
        return race
