"""Puts each pair to a checker with no flags, and grades its answer."""

import inspect
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.faults import (
    sequence_faults,
    sequence_rewrites,
    vision_audio_faults,
    vision_audio_rewrites,
)
from benchmarks.faults.pair import Pair

# A longer list of nodes places nothing.
_MOST_BLAMED = 8

PAIRS: dict[str, Callable[[], Pair]] = {
    name: function
    for module in [sequence_faults, sequence_rewrites, vision_audio_faults, vision_audio_rewrites]
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}


def _grade(pair: Pair, raises_alarm: bool) -> str:
    if pair.nodes is None:
        return "false alarm" if raises_alarm else "passed"
    return "caught" if raises_alarm else "missed"


def grade_netparity(command: Path, pair: Pair, folder: Path) -> str:
    """A fault is placed, caught, missed or refused. A correct rewrite passes, or alarms."""
    path = folder / "report.json"
    files = [folder / "model.onnx", folder / "candidate.onnx"]
    subprocess.run([command, "check", *files, "--json", path], capture_output=True, check=False)
    report = json.loads(path.read_text())
    if "verdict" not in report:
        return "refused"
    if pair.nodes is None:
        return _grade(pair, report["verdict"] != "equivalent")
    if report["verdict"] != "mismatch":
        return "missed"
    blamed = report["blame"]["nodes"]
    is_placed = len(blamed) <= _MOST_BLAMED and not set(blamed).isdisjoint(pair.nodes)
    return "placed" if is_placed or not pair.nodes else "caught"


def grade_polygraphy(pair: Pair, folder: Path) -> str:
    """Its documented way to compare two files. It names no node."""

    def run(model: str, verb: str) -> int:
        files = [f"--{verb}-inputs", "inputs.json", f"--{verb}-outputs", "outputs.json"]
        program = [sys.executable, "-c", "from polygraphy.tools import main; exit(main())"]
        words = [*program, "run", model, "--onnxrt", *files]
        return subprocess.run(words, cwd=folder, capture_output=True, check=False).returncode

    if run("model.onnx", "save") != 0:
        return "refused"
    return _grade(pair, run("candidate.onnx", "load") != 0)
