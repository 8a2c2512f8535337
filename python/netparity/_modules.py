"""Exports a torch.nn.Module. Importing this imports PyTorch and ONNX."""

import contextlib
import dataclasses
import importlib.util
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch

from netparity._results import is_place, named_results


@dataclasses.dataclass(frozen=True)
class Call:
    """Example inputs, by their names in the file."""

    tensors: dict[str, Any]
    by_keyword: bool

    @staticmethod
    def of(inputs: Any, position_name: str) -> "Call":
        """`position_name` has a place for the number of an argument that has no keyword."""
        if inputs is None:
            raise TypeError("a torch.nn.Module needs example inputs")
        if isinstance(inputs, Mapping):
            call = Call(dict(inputs), by_keyword=True)
        else:
            arguments = (inputs,) if torch.is_tensor(inputs) else tuple(inputs)
            named = {position_name.format(index): value for index, value in enumerate(arguments)}
            call = Call(named, by_keyword=False)
        if not all(torch.is_tensor(value) for value in call.tensors.values()):
            raise TypeError("each example input must be a tensor")
        return call


@dataclasses.dataclass(frozen=True)
class Export:
    inputs: list[str]
    results: list[str]


class _Caller(torch.nn.Module):  # type: ignore[misc]
    """Makes the caller's own call. An exporter would fill in defaults, and make inputs of them."""

    def __init__(
        self, module: Any, keywords: Sequence[str] | None, note_names: Callable[[list[str]], None]
    ) -> None:
        super().__init__()
        self.module = module
        self.keywords = keywords
        self.note_names = note_names

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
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


def export(module: Any, call: Call, path: Path, other: Export | None = None) -> Export:
    """Saves the call as ONNX, in evaluation mode. `other` is the module to be compared with."""
    names = _in_signature_order(module, call)
    tensors = tuple(call.tensors[name].detach().clone() for name in names)
    calls: list[list[str]] = []
    caller = _Caller(module, names if call.by_keyword else None, lambda found: calls.append(found))
    dynamo = importlib.util.find_spec("onnxscript") is not None
    with _left_as_it_was(module):
        caller.eval()
        # The TorchScript exporter cannot trace into a ScriptModule by itself.
        if not dynamo and any(isinstance(p, torch.jit.ScriptModule) for p in module.modules()):
            caller = torch.jit.trace(caller, tensors, check_trace=False)
        torch.onnx.export(
            caller, tensors, str(path), input_names=names, dynamo=dynamo, verbose=False
        )

    model = onnx.load(path, load_external_data=False)
    _restore_inputs(model.graph, {name: call.tensors[name] for name in names})
    results = [f"output[{name}]" if name in names else name for name in calls[-1]]
    _name_outputs(model.graph, results)
    if other is not None and any(map(is_place, other.results)):
        # What is in another place must not stand in for a result that is missing.
        shared = [out for out in model.graph.output if out.name in other.results]
        if shared and all(map(is_place, results)):
            _replace(model.graph.output, shared)
    path.write_bytes(model.SerializeToString())
    return Export([entry.name for entry in model.graph.input], results)


@contextlib.contextmanager
def _left_as_it_was(module: Any) -> Iterator[None]:
    modes = {part: part.training for part in module.modules()}
    buffers = [
        (buffer, buffer.clone())
        for buffer in module.buffers()
        if not torch.nn.parameter.is_lazy(buffer) and buffer.layout == torch.strided
    ]
    try:
        yield
    finally:
        for part, training in modes.items():
            part.training = training
        for buffer, before in buffers:
            if not torch.equal(buffer, before):
                buffer.data = before


def _in_signature_order(module: Any, call: Call) -> list[str]:
    """A file whose inputs have other names pairs up with them in this order."""
    if not call.by_keyword:
        return list(call.tensors)
    order = [*inspect.signature(module.forward).parameters, *call.tensors]
    return sorted(call.tensors, key=order.index)


def _replace(field: Any, entries: list[Any]) -> None:
    del field[:]
    field.extend(entries)


_ELEMENT_TYPES = {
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
        or onnx.helper.make_tensor_value_info(name, _ELEMENT_TYPES[x.dtype], list(x.shape))
        for name, x in tensors.items()
        if name in kept or x.dtype in _ELEMENT_TYPES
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
