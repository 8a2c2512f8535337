#!/usr/bin/env python3
"""Shows the fault in this folder, with the tool that command.txt runs. It exits with 1 if it does.

It needs numpy and onnx. If onnxruntime is there, that gives a second opinion, with its own
optimisations switched off.
"""

import importlib.util
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

Arrays = dict[str, np.ndarray]


def load(folder: str) -> Arrays:
    return {unquote(path.stem): np.load(path) for path in Path(folder).glob("*.npy")}


def on_onnx(model: onnx.ModelProto, inputs: Arrays) -> list[np.ndarray]:
    return list(ReferenceEvaluator(model).run(None, inputs))


def on_onnxruntime(model: onnx.ModelProto, inputs: Arrays) -> list[np.ndarray]:
    runtime = importlib.import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    return list(runtime.InferenceSession(model.SerializeToString(), options).run(None, inputs))


def differs(label: str, run: Callable[[], list[np.ndarray]], expected: list[np.ndarray]) -> bool:
    """Prints how the results compare. Failing to give any counts as differing."""
    try:
        pairs = list(zip(run(), expected, strict=True))
    except Exception as error:
        print(f"{label}: fails with {str(error)[:300]}")
        return True
    for got, want in pairs:
        if np.shape(got) != want.shape:
            print(f"{label}: has the shape {np.shape(got)}, expected {want.shape}")
            return True
        wrong = np.asarray(got != want)
        if want.dtype.kind == "f":
            bound = {2: 1e-2, 4: 1e-4, 8: 1e-9}[want.dtype.itemsize]
            scale = np.median(np.abs(want[np.isfinite(want)])) if np.isfinite(want).any() else 0
            wrong = ~np.isclose(got, want, bound, bound * float(scale)) & ~np.isnan(want)
        if wrong.any():
            print(f"{label}: gives {np.asarray(got)[wrong][:6]}, expected {want[wrong][:6]}")
            return True
    print(f"{label}: as expected")
    return False


def count_draws(model: onnx.ModelProto, in_training: bool) -> int:
    nodes = [*model.graph.node, *(node for function in model.functions for node in function.node)]
    drawing = sum(node.op_type.startswith(("Random", "Bernoulli", "Multinomial")) for node in nodes)
    # The third input of a Dropout says whether it is training.
    dropping = sum(node.op_type == "Dropout" and len(node.input) == 3 for node in nodes)
    return int(drawing + (dropping if in_training else 0))


def has_lost_draws(model: onnx.ModelProto, optimized: onnx.ModelProto, inputs: Arrays) -> bool:
    has_dropout = count_draws(model, True) > count_draws(model, False)
    in_training = has_dropout and not all(
        map(np.array_equal, on_onnx(model, inputs), on_onnx(model, inputs))
    )
    left, draws = count_draws(optimized, in_training), count_draws(model, in_training)
    if left < draws:
        print(f"{left} of its {draws} random draws are left")
    return left < draws


def is_misdeclared(
    model: onnx.ModelProto, optimized: onnx.ModelProto, expected: list[np.ndarray]
) -> bool:
    defaults = {tensor.name for tensor in model.graph.initializer} & {
        x.name for x in model.graph.input
    }
    taken = {x.name for x in optimized.graph.input}
    faults = [f"{name} can no longer be overridden" for name in defaults - taken]
    for output, value in zip(optimized.graph.output, expected, strict=True):
        extents = zip(output.type.tensor_type.shape.dim, value.shape, strict=False)
        if any(dim.HasField("dim_value") and dim.dim_value != size for dim, size in extents):
            faults.append(f"{output.name} is declared with another shape than {value.shape}")
    print(*faults, sep="\n")
    return bool(faults)


def main(scratch: str) -> bool:
    model, inputs, outputs = onnx.load("model.onnx"), load("inputs"), load("expected")
    onnx.checker.check_model(model, full_check=True)
    names = [output.name for output in model.graph.output]
    expected = [outputs[name] for name in names]
    print(onnx.printer.to_text(model))
    line = command = Path("command.txt").read_text()
    paths = {
        "model": "model.onnx",
        "inputs": "inputs",
        "outputs": scratch,
        "optimized": f"{scratch}/optimized.onnx",
    }
    for name, path in paths.items():
        line = line.replace(f"{{{name}}}", path)
    if line.startswith("python3 "):
        line = shlex.quote(sys.executable) + line.removeprefix("python3")
    if subprocess.run(line, shell=True, check=False).returncode != 0:
        return True
    optimized = onnx.load(paths["optimized"]) if "{optimized}" in command else None
    if optimized:
        print("is optimised to", onnx.printer.to_text(optimized), sep="\n")
        if has_lost_draws(model, optimized, inputs):
            return True

    evaluators = {"ONNX's evaluator": on_onnx}
    if importlib.util.find_spec("onnxruntime"):
        evaluators["ONNX Runtime"] = on_onnxruntime
    # Only one that gives the expected outputs for the model is a witness.
    witnesses = {
        where: run
        for where, run in evaluators.items()
        if not differs(f"the model on {where}", partial(run, model, inputs), expected)
    }
    if not optimized:
        return differs("the runtime", lambda: [load(scratch)[name] for name in names], expected)
    if any(node.domain == "com.microsoft" for node in optimized.graph.node):
        witnesses.pop("ONNX's evaluator", None)
    given = {x.name: inputs[x.name] for x in optimized.graph.input if x.name in inputs}
    wrong = [
        differs(f"the result on {where}", partial(run, optimized, given), expected)
        for where, run in witnesses.items()
    ]
    return is_misdeclared(model, optimized, expected) or any(wrong)


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
        sys.exit(main(folder))
