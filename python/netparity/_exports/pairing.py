"""Which of a file's inputs and outputs stand for a module's arguments and results."""

import dataclasses
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from netparity._exports.calls import Call
from netparity._exports.exporting import ELEMENT_TYPES


@dataclasses.dataclass(frozen=True)
class Pairing:
    path: Path
    # By their names in the file: the call's tensors, and the module's results.
    inputs: dict[str, str]
    outputs: dict[str, str]


def _required_inputs(graph: Any) -> list[Any]:
    initialized = {tensor.name for tensor in graph.initializer}
    return [entry for entry in graph.input if entry.name not in initialized]


def _fits(entry: Any, tensor: Any) -> bool:
    declared = entry.type.tensor_type
    if not entry.type.HasField("tensor_type"):
        return False
    name = onnx.TensorProto.DataType.Name(declared.elem_type).lower()
    names = {"float": "float32", "double": "float64"}
    sizes = [dim.dim_value if dim.dim_value > 0 else None for dim in declared.shape.dim]
    has_shape = len(sizes) == tensor.dim() and all(
        size in (None, actual) for size, actual in zip(sizes, tensor.shape, strict=True)
    )
    # Exporters are often given 64-bit indices for a runtime that feeds 32.
    is_alike = f"torch.{names.get(name, name)}" == str(tensor.dtype) or (
        name.startswith("int") and not tensor.is_floating_point()
    )
    return is_alike and (has_shape or not declared.HasField("shape"))


def pair_inputs(
    graph: Any, call: Call, parameters: Mapping[str, str], used: Collection[str]
) -> dict[str, str] | None:
    """None if the examples cannot feed the file. An exporter drops inputs that it never read."""
    entries = _required_inputs(graph)
    by_parameter = {parameter: name for name, parameter in parameters.items()}
    names = list(parameters)
    has_names = all(entry.name in by_parameter for entry in entries)
    if has_names and (call.by_keyword or len(entries) < len(names)):
        names = [by_parameter[entry.name] for entry in entries]
    elif len(entries) < len(names):
        rest = iter(
            [name for name in names if name in used] if len(used) >= len(entries) else names
        )
        names = [next((n for n in rest if _fits(entry, call.tensors[n])), "") for entry in entries]
    if len(names) != len(entries) or not all(names):
        return None
    pairs = list(zip(entries, names, strict=True))
    if not all(_fits(entry, call.tensors[name]) for entry, name in pairs):
        return None
    return {entry.name: name for entry, name in pairs}


def with_dropped_inputs(
    pairing: Pairing, call: Call, dropped: Mapping[str, str], folder: Path
) -> Pairing:
    """A copy of the file that takes them again, so that the search can vary them."""
    dropped = {n: p for n, p in dropped.items() if call.tensors[n].dtype in ELEMENT_TYPES}
    if not dropped:
        return pairing
    model = onnx.load(pairing.path)
    taken = {name for node in model.graph.node for name in [*node.input, *node.output]}
    # An axis grows with an open one that is as long in the examples, if it can with the same axis.
    symbols: dict[Any, str] = {}
    for entry in _required_inputs(model.graph):
        shape = call.tensors[pairing.inputs[entry.name]].shape
        for axis, (dim, size) in enumerate(
            zip(entry.type.tensor_type.shape.dim, shape, strict=False)
        ):
            if dim.dim_param:
                symbols.setdefault((axis, size), dim.dim_param)
                symbols.setdefault(size, dim.dim_param)
    inputs = dict(pairing.inputs)
    for name, parameter in dropped.items():
        tensor = call.tensors[name]
        own = f"dropped_{parameter}" if parameter in taken else parameter
        shape = [
            symbols.get((axis, size), symbols.get(size, size) if size > 1 else size)
            for axis, size in enumerate(tensor.shape)
        ]
        model.graph.input.append(
            onnx.helper.make_tensor_value_info(own, ELEMENT_TYPES[tensor.dtype], shape)
        )
        inputs[own] = name
    path = folder / pairing.path.name
    onnx.save(model, path, save_as_external_data=True, location="weights.bin")
    return Pairing(path, inputs, pairing.outputs)


def pair_outputs(
    graph: Any, results: Mapping[str, Any], run_file: Callable[[], Mapping[str, Any]]
) -> dict[str, str]:
    """By name, and the rest by position. If the file has fewer, by their values."""
    pairs = {entry.name: entry.name for entry in graph.output if entry.name in results}
    theirs = [entry.name for entry in graph.output if entry.name not in pairs]
    ours = [name for name in results if name not in pairs]
    if len(theirs) >= len(ours) or not theirs:
        return pairs | dict(zip(theirs, ours, strict=False))
    values = run_file()
    for name in theirs:

        def distance(result: str, value: Any = values.get(name)) -> float:  # noqa: B008
            expected = results[result].detach().cpu().double().numpy()
            if value is None or value.shape != expected.shape:
                return float("inf")
            return float(np.nan_to_num(abs(value - expected), nan=0, posinf=1e30).sum())

        pairs[name] = min(ours, key=distance)
        ours.remove(pairs[name])
    return pairs


def is_in_low_precision(graph: Any) -> bool:
    """Such a file is judged against a float32 export, which tells its rounding from a fault."""
    halves = {onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16}
    marks = ("Quantize", "Dequantize", "QLinear", "Integer", "NBits", "QGemm", "QAttention")
    return any(tensor.data_type in halves for tensor in graph.initializer) or any(
        mark in node.op_type for node in graph.node for mark in marks
    )


def draws_numbers(graph: Any) -> bool:
    kinds = ("Random", "Bernoulli", "Multinomial", "Dropout")
    return any(node.op_type.startswith(kinds) for node in graph.node)
