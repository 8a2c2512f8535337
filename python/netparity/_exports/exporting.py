"""Exports a torch.nn.Module."""

import dataclasses
import importlib.util
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch

from netparity._exports.calls import Call
from netparity._exports.results import is_place, named_results
from netparity._exports.state import evaluating


@dataclasses.dataclass(frozen=True)
class Method:
    # By default dynamo, if onnxscript is installed.
    exporter: str | None
    # By the input's name in the export or in the module's signature, and then by axis.
    dynamic_axes: Mapping[str, Mapping[int, str]]

    def uses_dynamo(self) -> bool:
        if self.exporter not in (None, "dynamo", "torchscript"):
            raise ValueError(f"exporter must be 'dynamo' or 'torchscript', got {self.exporter!r}")
        if self.exporter is None:
            return importlib.util.find_spec("onnxscript") is not None
        return self.exporter == "dynamo"

    def options(self, parameters: Mapping[str, str]) -> dict[str, Any]:
        """For torch.onnx.export."""
        if unknown := set(self.dynamic_axes) - {*parameters, *parameters.values()}:
            raise ValueError(
                f"dynamic_axes names {', '.join(sorted(unknown))}, "
                f"but the inputs are: {', '.join(parameters.values())}"
            )
        axes = {
            name: dict(self.dynamic_axes.get(name) or self.dynamic_axes.get(parameter, {}))
            for name, parameter in parameters.items()
        }
        options: dict[str, Any] = {"dynamo": self.uses_dynamo()}
        if self.dynamic_axes and options["dynamo"]:
            options["dynamic_shapes"] = (tuple(axes.values()),)
        elif self.dynamic_axes:
            options["dynamic_axes"] = axes
        return options


@dataclasses.dataclass(frozen=True)
class Export:
    path: Path
    inputs: list[str]
    # The names of its outputs, each with the module's own.
    results: dict[str, str]


class _Caller(torch.nn.Module):  # type: ignore[misc]
    """Makes the caller's own call. An exporter would fill in defaults, and make inputs of them."""

    def __init__(
        self, module: Any, keywords: Sequence[str] | None, note_names: Callable[[list[str]], None]
    ) -> None:
        super().__init__()
        self.module = module
        self.keywords = keywords
        self.note_names = note_names

    def forward(self, tensors: Sequence[Any]) -> tuple[Any, ...]:
        # The module may work in place.
        copies = [tensor.clone() for tensor in tensors]
        if self.keywords is None:
            result = self.module(*copies)
        else:
            result = self.module(**dict(zip(self.keywords, copies, strict=True)))
        results = named_results(result)
        # A call of its own to learn the names would move on whatever state the module keeps.
        self.note_names(list(results))
        return tuple(results.values())


def export(
    module: Any, call: Call, path: Path, method: Method, other: Export | None = None
) -> Export:
    """Saves the call as ONNX, in evaluation mode. `other` is the module to be compared with."""
    parameters = call.parameters(module)
    names = list(parameters)
    tensors = tuple(call.tensors[name].detach().clone() for name in names)
    calls: list[list[str]] = []
    caller = _Caller(module, names if call.by_keyword else None, lambda found: calls.append(found))
    options = method.options(parameters)
    with evaluating(module):
        caller.eval()
        # The TorchScript exporter cannot trace into a ScriptModule by itself.
        is_scripted = any(isinstance(p, torch.jit.ScriptModule) for p in module.modules())
        if is_scripted and not options["dynamo"]:
            caller = torch.jit.trace(caller, (tensors,), check_trace=False)
        torch.onnx.export(
            caller, (tensors,), str(path), input_names=names, verbose=False, **options
        )

    model = onnx.load(path, load_external_data=False)
    _restore_inputs(model.graph, {name: call.tensors[name] for name in names})
    results = {f"output[{name}]" if name in names else name: name for name in calls[-1]}
    _name_outputs(model.graph, list(results))
    if other is not None and any(map(is_place, other.results)):
        # What is in another place must not stand in for a result that is missing.
        shared = [out for out in model.graph.output if out.name in other.results]
        if shared and all(map(is_place, results)):
            _replace(model.graph.output, shared)
    path.write_bytes(model.SerializeToString())
    return Export(path, [entry.name for entry in model.graph.input], results)


def _replace(field: Any, entries: list[Any]) -> None:
    del field[:]
    field.extend(entries)


ELEMENT_TYPES = {
    torch.float32: onnx.TensorProto.FLOAT,
    torch.float64: onnx.TensorProto.DOUBLE,
    torch.int32: onnx.TensorProto.INT32,
    torch.int64: onnx.TensorProto.INT64,
    torch.bool: onnx.TensorProto.BOOL,
}


def _restore_inputs(graph: Any, tensors: Mapping[str, Any]) -> None:
    """An exporter may drop the inputs that nothing reads, and the rest would pair up wrongly.

    Those of a type that netparity does not take stay out, since no other model can read them.
    """
    kept = {entry.name: entry for entry in graph.input}
    inputs = [
        kept.pop(name, None)
        or onnx.helper.make_tensor_value_info(name, ELEMENT_TYPES[x.dtype], list(x.shape))
        for name, x in tensors.items()
        if name in kept or x.dtype in ELEMENT_TYPES
    ]
    _replace(graph.input, [*inputs, *kept.values()])


def _name_outputs(graph: Any, names: Sequence[str]) -> None:
    """Values that have those names already make way."""

    def inner(name: str) -> str:
        return f"{name}#inner" if name in names else name

    for value in [*graph.initializer, *graph.value_info, *graph.output]:
        value.name = inner(value.name)
    for node in graph.node:
        _replace(node.input, [inner(name) for name in node.input])
        _replace(node.output, [inner(name) for name in node.output])
    for output, name in zip(graph.output, names, strict=True):
        graph.node.append(onnx.helper.make_node("Identity", [output.name], [name]))
        output.name = name
