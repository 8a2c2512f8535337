"""A few numbers that stand for a tensor, and are close for tensors that are."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch

_MASK_FILL = 1e30
_PART = 1 << 20


@dataclasses.dataclass(frozen=True)
class Sketch:
    shape: tuple[int, ...]
    is_float: bool
    # The norm, and four weighted sums.
    numbers: Sequence[float]

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def distance(self, other: "Sketch") -> float:
        """About their relative error."""
        if self.count != other.count:
            return math.inf
        gap = max(abs(a - b) for a, b in zip(self.numbers, other.numbers, strict=True))
        return gap / (max(self.numbers[0], other.numbers[0]) or 1)

    def is_telling(self) -> bool:
        """Whether two that match are unlikely to do so by chance."""
        return self.is_float and self.numbers[0] > 0


def sketch_of(tensor: Any) -> Sketch:
    """As in check/exports/original.cc."""
    values = tensor.detach().reshape(-1)
    numbers = np.zeros(5)
    for start in range(0, len(values), _PART):
        part = values[start : start + _PART].to("cpu", torch.float64).numpy()
        part = np.where(abs(part) < _MASK_FILL, part, np.where(np.isnan(part), 3, np.sign(part)))
        places = np.arange(start + 1, start + len(part) + 1, dtype=np.uint64)
        weights = (places * places * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)
        weighted = part * (weights / 2.0**23 - 1)
        numbers += [part @ part, *(weighted[i::4].sum() for i in range(4))]
    return Sketch(
        tuple(tensor.shape), tensor.is_floating_point(), [math.sqrt(numbers[0]), *numbers[1:]]
    )


class Index:
    """Finds those of many sketches that match another."""

    def __init__(self, entries: Iterable[tuple[Sketch, int]], tolerance: float) -> None:
        self._tolerance = tolerance
        self._by_count: dict[int, list[tuple[Sketch, int]]] = defaultdict(list)
        for sketch, number in entries:
            self._by_count[sketch.count].append((sketch, number))

    def find(self, sketch: Sketch) -> list[int]:
        return [n for s, n in self._by_count[sketch.count] if s.distance(sketch) <= self._tolerance]
