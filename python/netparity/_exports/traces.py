"""One run of a module or of a file, as steps with what each reads and a sketch of what it gives."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import torch

from netparity._exports import code
from netparity._exports.branches import is_read, memory_of, tensors_in
from netparity._exports.calls import Call
from netparity._exports.sketches import Sketch, sketch_of
from netparity._exports.truth import Truth, Watcher

INPUT = "(input)"
ENTER = "(enter)"
LEAVE = "(leave)"
READ = "(read)"


@dataclasses.dataclass(frozen=True)
class Step:
    # An operator or one of the kinds above. In a file, the node.
    name: str
    # Earlier steps. What does not depend on the inputs has none.
    reads: list[int] = dataclasses.field(default_factory=list)
    gives: list[Sketch] = dataclasses.field(default_factory=list)
    submodule: str = ""
    line: str = ""


@dataclasses.dataclass
class Trace:
    steps: list[Step] = dataclasses.field(default_factory=list)
    # The step behind each output that depends on the inputs.
    outputs: dict[str, int] = dataclasses.field(default_factory=dict)

    # Of a file, by node, as far as it could be imported.
    shapes: dict[str, tuple[int, ...]] = dataclasses.field(default_factory=dict)

    def sketches(self) -> list[tuple[Sketch, int]]:
        return [(sketch, i) for i, step in enumerate(self.steps) for sketch in step.gives]


def trace_of_file(run: dict[str, Any], inputs: Trace) -> Trace:
    """`run` is the command's account, which leaves out the inputs."""
    trace = Trace([step for step in inputs.steps if step.name == INPUT])
    trace.shapes = {node: tuple(shape) for node, shape in run["shapes"]}
    producers: dict[int, int] = {}
    for node in run["nodes"]:
        reads = [producers[value] for value in node["reads"] if value in producers]
        gives = [Sketch(tuple(v["shape"]), v["is_float"], v["sketch"]) for v in node["gives"]]
        producers.update({value["id"]: len(trace.steps) for value in node["gives"]})
        trace.steps.append(Step(node["name"], reads, gives))
    trace.outputs = {name: producers[i] for name, i in run["outputs"].items() if i in producers}
    return trace


class _Recorder(Watcher):
    def __init__(self) -> None:
        self.trace = Trace()
        self.stack = [""]
        # The step that made a tensor, and the last that wrote to its memory in place.
        self._producers: dict[int, int] = {}
        self._writers: dict[int, int] = {}

    def start(self, inputs: dict[str, Any]) -> None:
        for value in inputs.values():
            self._producers[id(value)] = len(self.trace.steps)
            self.trace.steps.append(Step(INPUT, gives=[sketch_of(value)]))

    def steps_behind(self, tensors: list[Any]) -> list[int]:
        found = {self._producers.get(id(x)) for x in tensors}
        found |= {self._writers.get(memory_of(x)) for x in tensors}
        return sorted(step for step in found if step is not None)

    def saw(self, operator: Any, arguments: list[Any], result: Any) -> Any:
        operands = tensors_in(arguments)
        reads = self.steps_behind(operands)
        results = tensors_in(result)
        for value in results:
            self._producers.pop(id(value), None)
            if memory_of(value) not in map(memory_of, operands):
                self._writers.pop(memory_of(value), None)
        if not reads:
            return result
        for value in results:
            self._producers[id(value)] = len(self.trace.steps)
            if operator._schema.is_mutable:
                self._writers[memory_of(value)] = len(self.trace.steps)
        name = READ if is_read(operator) else operator.overloadpacket.__name__
        dense = [x for x in results if x.layout == torch.strided and not x.is_complex()]
        self._add(name, reads, [sketch_of(value) for value in dense])
        return result

    def enter(self, submodule: str, *hooks_arguments: Any) -> None:
        # The step belongs to the caller, whose choice it was.
        self._add(f"{ENTER}{submodule}", [], [])
        self.stack.append(submodule)

    def leave(self, *hooks_arguments: Any) -> None:
        self._add(LEAVE, [], [])
        self.stack.pop()

    def _add(self, name: str, reads: list[int], gives: list[Sketch]) -> None:
        line = code.line_of(code.users_frame())
        self.trace.steps.append(Step(name, reads, gives, self.stack[-1], line))


@contextlib.contextmanager
def _hooked(module: Any, recorder: _Recorder) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for name, part in module.named_modules():
            if name and not isinstance(part, torch.jit.ScriptModule):
                enter = functools.partial(recorder.enter, name)
                stack.enter_context(part.register_forward_pre_hook(enter))
                stack.enter_context(part.register_forward_hook(recorder.leave, always_call=True))
        yield


def trace_of_module(truth: Truth, call: Call) -> Trace:
    recorder = _Recorder()
    with _hooked(truth.module, recorder):
        results = truth.run(call, exact=True, watcher=recorder).results
    recorder.leave()
    for name, value in results.items():
        if steps := recorder.steps_behind([value]):
            recorder.trace.outputs[name] = steps[-1]
    return recorder.trace
