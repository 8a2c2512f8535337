"""The race in which each round is a new process that imports its engine and embeds sentences."""

import contextlib
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.peers import sentence_worker
from benchmarks.peers.race import LARGEST_ERROR, OURS, Entry, Race, Settings, Subject, check
from benchmarks.peers.workers import Worker, WorkerError

NAME = "minilm_sentences"
_ROUNDS = 7


def _checked(settings: Settings, model: Path, scratch: Path) -> Race:
    """On a sentence of the median length, from which the arithmetic of all is estimated."""
    inputs = sorted(sentence_worker.sentences(), key=lambda x: x["input_ids"].size)
    median = inputs[len(inputs) // 2]
    np.savez(scratch / "inputs.npz", **median)
    report, _ = check(settings, Subject(NAME, model, scratch / "inputs.npz"), scratch)
    report["flops"] *= sum(x["input_ids"].size for x in inputs) / median["input_ids"].size
    return Race(NAME, report)


def run_race(settings: Settings, folder: Path) -> Race:
    if settings.precision != "f32" or settings.isa or settings.tuning_file:
        raise WorkerError("it takes none of --precision, --isa and --tuning-file")
    order = [engine for engine in settings.engines if engine in sentence_worker.ENGINES]
    model = folder.absolute() / "model.onnx"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        race = _checked(settings, model, scratch)
        race.entries = {engine: Entry() for engine in order}
        for _ in range(_ROUNDS):
            with contextlib.closing(
                Worker([settings.own_worker, "--threads", settings.threads])
            ) as peak:
                race.peak_gflops.append(peak.take_turn(0.1))
            for engine in order:
                arguments = [engine, model, settings.threads, scratch / f"{engine}.npy"]
                command = [sys.executable, "-m", sentence_worker.__name__, *arguments]
                entry = race.entries[engine]
                with contextlib.closing(Worker(command)) as worker:
                    entry.load_seconds = worker.first_answer
                    entry.milliseconds.append(worker.take_turn(0))
                    entry.peak_megabytes = max(entry.peak_megabytes, worker.peak_megabytes())
            order = order[1:] + order[:1]
        ours = np.load(scratch / f"{OURS}.npy")
        for engine, entry in race.entries.items():
            difference = np.load(scratch / f"{engine}.npy") - ours
            entry.relative_error = float(np.linalg.norm(difference) / np.linalg.norm(ours))
            if not entry.relative_error <= LARGEST_ERROR["f32"]:
                raise WorkerError(f"{engine} differs from {OURS} by {entry.relative_error:.1e}")
    return race
