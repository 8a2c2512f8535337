"""Watches where a module's Python reads its data, which is what tracing freezes."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch.utils import _pytree

from netparity._exports import code
from netparity._exports.truth import Watcher

_COMPARISONS = {"gt", "ge", "lt", "le", "eq", "ne"}
_READS = {"_local_scalar_dense", "equal", "allclose"}
_MOST_MARGINS = 4

# Two sides, of which a branch asks which is the larger.
Margin = tuple[Any, Any]


def is_read(operator: Any) -> bool:
    return operator.overloadpacket.__name__ in _READS


def memory_of(tensor: Any) -> int:
    """A view has that of its base."""
    return int(tensor.untyped_storage()._cdata) if tensor.layout == torch.strided else id(tensor)


def tensors_in(values: Any) -> list[Any]:
    return [value for value in _pytree.tree_leaves(values) if torch.is_tensor(value)]


@dataclasses.dataclass
class Coverage:
    """Of all the runs of one module."""

    # By the line of each branch on data, the ways that it has gone.
    ways: dict[str, set[bool]] = dataclasses.field(default_factory=lambda: defaultdict(set))
    # Those of all the code that has run.
    numbers: set[float] = dataclasses.field(default_factory=set)
    functions: set[Any] = dataclasses.field(default_factory=set)


@dataclasses.dataclass(frozen=True)
class Read:
    line: str
    value: Any
    margins: list[Margin]
    # Those of the function that reads.
    numbers: set[float]


class BranchWatcher(Watcher):
    def __init__(self, coverage: Coverage, forced: Mapping[str, bool] | None = None) -> None:
        self._coverage = coverage
        self._forced = forced or {}
        # By memory: the inputs that a tensor is computed from, and the comparisons behind a bool.
        self._origins: dict[int, frozenset[str]] = {}
        self._margins: dict[int, list[Margin]] = {}
        self.reads: list[Read] = []
        self.inputs_used: set[str] = set()
        # Runs that go the same way have the same.
        self.path = 0
        # In elements computed, with a share for each call.
        self.work = 0

    def start(self, inputs: dict[str, Any]) -> None:
        self._origins = {memory_of(value): frozenset([name]) for name, value in inputs.items()}

    def origins_of(self, tensors: list[Any]) -> frozenset[str]:
        return frozenset().union(*(self._origins.get(memory_of(x), ()) for x in tensors))

    def saw(self, operator: Any, arguments: list[Any], result: Any) -> Any:
        name = operator.overloadpacket.__name__
        tensors = [value for value in arguments if torch.is_tensor(value)]
        origins = self.origins_of(tensors)
        self.inputs_used |= origins
        frame = code.users_frame()
        if frame and frame.f_code not in self._coverage.functions:
            self._coverage.functions.add(frame.f_code)
            self._coverage.numbers |= code.numbers_in(frame)
        self.path = hash((self.path, name, frame and frame.f_lineno))
        margins = [margin for x in tensors for margin in self._margins.get(memory_of(x), ())]
        if name in _COMPARISONS and origins:
            margins = [*margins, (arguments[0], arguments[1])]
        if is_read(operator) and origins and frame:
            return self._read(frame, tensors[0], margins, result)
        for value in tensors_in(result):
            self.work += value.numel() + 2000
            self._origins[memory_of(value)] = origins
            is_whole = not value.is_floating_point()
            self._margins[memory_of(value)] = margins[-_MOST_MARGINS:] if is_whole else []
        return result

    def _read(self, frame: Any, tensor: Any, margins: list[Margin], value: Any) -> Any:
        line = code.line_of(frame)
        numbers = code.numbers_in(frame)
        # Python itself may compare the number, with any that it holds.
        if tensor.dtype != torch.bool and not isinstance(value, bool):
            margins = [*margins, *((tensor, number) for number in sorted({0, *numbers}))]
        self.reads.append(Read(line, value, margins, numbers))
        if not isinstance(value, bool):
            return value
        if not self._forced:
            self._coverage.ways[line].add(value)
        return self._forced.get(line, value)
