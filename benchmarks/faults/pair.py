"""A model, a rewrite of it, and the truth about the two, which ONNX Runtime confirms."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

Arrays = Mapping[str, Any]


def model(text: str, opset: int = 20, **weights: Any) -> Any:
    """Parses a graph in ONNX's text form. Each node is named after its first output."""
    parsed = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : {opset}]>\n{text}')
    for node in parsed.graph.node:
        node.name = node.output[0]
    for name, value in weights.items():
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        parsed.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return parsed


def normal(seed: int, *shape: int, scale: float = 1.0) -> Any:
    return (np.random.default_rng(seed).standard_normal(shape) * scale).astype(np.float32)


def _run(proto: Any, inputs: Arrays) -> dict[str, Any]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, dict(inputs)), strict=True))


def _is_close(got: Any, expected: Any) -> bool:
    if got is None or got.shape != expected.shape or got.dtype != expected.dtype:
        return False
    if expected.dtype.kind != "f":
        return bool(np.array_equal(got, expected))
    return bool(np.allclose(got, expected, rtol=1e-4, atol=1e-5, equal_nan=True))


@dataclass
class Pair:
    model: Any
    candidate: Any
    why: str
    # Inputs that a user could feed. They show the fault, if there is one.
    inputs: Arrays
    # The model's nodes, any of which is a right blame. None for a correct rewrite, and empty for a
    # fault in what the file declares.
    nodes: Sequence[str] | None = field(default=None)

    def confirm(self) -> None:
        """Raises unless ONNX Runtime bears the truth out on the pair's inputs."""
        known = {node.name for node in self.model.graph.node}
        if not known.issuperset(self.nodes or []):
            raise ValueError(f"the model lacks one of the nodes {self.nodes}")
        expected = _run(self.model, self.inputs)
        try:
            got = _run(self.candidate, self.inputs)
        except Exception:
            if self.nodes is None:
                raise
            return
        agrees = all(_is_close(got.get(name), value) for name, value in expected.items())
        if self.nodes != [] and agrees != (self.nodes is None):
            raise ValueError(f"ONNX Runtime's results {'agree' if agrees else 'differ'}")

    def save(self, folder: Path) -> None:
        (folder / "witness").mkdir(parents=True, exist_ok=True)
        onnx.save(self.model, folder / "model.onnx")
        onnx.save(self.candidate, folder / "candidate.onnx")
        for name, value in self.inputs.items():
            np.save(folder / "witness" / f"{name}.npy", value)
        truth = {"same": self.nodes is None, "nodes": list(self.nodes or []), "why": self.why}
        (folder / "truth.json").write_text(json.dumps(truth | {"args": []}, indent=1))
