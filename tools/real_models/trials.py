"""What must hold of each real model."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import onnx
import onnxruntime
import onnxsim

from tools.real_models.exports import Subject

# Linux carries a parent's peak over to its child, so a small parent does the measuring.
_PRINT_PEAK_KILOBYTES = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Finding:
    holds: bool
    text: str


def _simplify(model: Path, result: Path) -> None:
    onnx.save(onnxsim.simplify(onnx.load(model))[0], result)


def _optimize(model: Path, result: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(result)
    options.log_severity_level = 3
    onnxruntime.InferenceSession(onnx.load(model).SerializeToString(), options)


class Trials:
    def __init__(self, netparity: Path, subject: Subject, isa: str | None) -> None:
        self._netparity = netparity
        self._subject = subject
        self._model = subject.folder / "model.onnx"
        self._inputs = subject.folder / "inputs.npz"
        self._isa = ["--isa", isa] if isa else []

    def _command(
        self, name: str, *arguments: str | Path, model: Path | None = None
    ) -> list[str | Path]:
        return [self._netparity, name, model or self._model, *arguments, *self._isa]

    def _report(self, *arguments: str | Path, model: Path | None = None) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as scratch:
            report = Path(scratch) / "report.json"
            command = self._command("check", *arguments, "--json", report, model=model)
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if not report.exists():
                return {"verdict": f"exit {done.returncode}", "reasons": [done.stderr.strip()]}
            return dict(json.loads(report.read_text()))

    def check(self, seeds: int) -> list[Finding]:
        """The first check is on the saved inputs, and the rest on generated ones."""
        weights = ["--weights", "given" if self._subject.trained else "live"]
        shapes = [f"{name}:{list(x.shape)}" for name, x in np.load(self._inputs).items()]
        reports = [self._report(*weights, "--inputs", self._inputs)]
        for seed in range(1, seeds):
            reports.append(self._report(*weights, "--seed", str(seed), "--input-shapes", *shapes))
        for report in reports:
            if report["verdict"] != "equivalent":
                return [Finding(False, f"{report['verdict']} {report['reasons']}")]
        used = max(output["bound_used"] for report in reports for output in report["outputs"])
        steps = reports[0]["steps"]
        fast = [
            s for s in steps if s["backend"] == "onednn" and not s["kernel"].startswith("loop:")
        ]
        share = sum(s["flops"] for s in fast) / sum(s["flops"] for s in steps)
        return [
            Finding(True, f"equivalent, using {used:.0%} of the bound"),
            Finding(share >= 0.99, f"{share:.2%} on fast kernels"),
        ]

    def against_onnxruntime(self) -> Finding:
        """In relative L2, so that the vanishing outputs of untrained models count too."""
        session = onnxruntime.InferenceSession(self._model)
        names = [output.name for output in session.get_outputs()]
        expected = dict(zip(names, session.run(names, dict(np.load(self._inputs))), strict=True))
        with tempfile.TemporaryDirectory() as scratch:
            command = self._command("run", "--inputs", self._inputs, "--outputs", scratch)
            subprocess.run(command, check=True, capture_output=True)
            got = {unquote(path.stem): np.load(path) for path in Path(scratch).iterdir()}
        error = max(
            np.linalg.norm(got[name].astype(float) - y) / np.linalg.norm(y.astype(float))
            for name, y in expected.items()
        )
        return Finding(error <= 1e-4, f"{error:.0e} from ONNX Runtime")

    def loading_memory(self) -> Finding:
        weights = sum(path.stat().st_size for path in self._subject.folder.glob("model.onnx*"))
        command = self._command("inspect", "--inputs", self._inputs)
        peak = 1024 * int(
            subprocess.check_output([sys.executable, "-c", _PRINT_PEAK_KILOBYTES, *command])
        )
        text = f"loads {weights / 1e6:.0f} MB of weights in {peak / 1e6:.0f} MB"
        return Finding(peak <= 2.5 * weights + 500e6, text)

    def against_optimizers(self) -> list[Finding]:
        findings = []
        for name, optimize in [("onnxsim", _simplify), ("ONNX Runtime's", _optimize)]:
            with tempfile.TemporaryDirectory() as scratch:
                model, candidate = self._model, Path(scratch) / "candidate.onnx"
                if not self._subject.trained:
                    model = Path(scratch) / "live.onnx"
                    live = ["--weights", "live", "--passes", "DeadCodeElim"]
                    command = self._command("rewrite", *live, "--inputs", self._inputs, "-o", model)
                    subprocess.run(command, check=True, capture_output=True)
                optimize(model, candidate)
                report = self._report(candidate, "--inputs", self._inputs, model=model)
            verdict = report["verdict"]
            reasons = "" if verdict == "equivalent" else f" {report['reasons']}"
            findings.append(Finding(verdict == "equivalent", f"{verdict} to {name}{reasons}"))
        return findings
