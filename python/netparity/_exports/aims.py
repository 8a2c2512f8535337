"""Looks for inputs on which a module's branches go other ways. The file no longer shows those."""

import itertools
from collections import deque
from collections.abc import Iterator
from typing import Any

import torch

from netparity._exports.branches import BranchWatcher, Coverage, Read
from netparity._exports.calls import Call
from netparity._exports.truth import Truth

# In the watcher's unit of work, which is counted so that a search can be repeated.
_BUDGET = 1e8
_LEAST_RUNS = 8
_MOST_RUNS = 800
_MOST_PATHS = 16
_MOST_STEPS = 12


class _Spent(Exception):
    pass


class Aimer:
    def __init__(self, truth: Truth, coverage: Coverage, effort: float) -> None:
        self._truth = truth
        self._coverage = coverage
        self._effort = effort
        self._runs_left = 1.0
        self._paths: set[int] = set()
        self._leads: deque[tuple[Call, BranchWatcher]] = deque()
        self._found: list[tuple[Call, str]] = []
        self._aimed: set[tuple[str, bool, int]] = set()

    def search(self, examples: Call) -> list[tuple[Call, str]]:
        """Each with what it was aimed at."""
        first = self._try(examples, "")
        if first is None or not first.reads:
            return []
        self._found.clear()
        runs = min(max(_BUDGET / (first.work + 1), _LEAST_RUNS), _MOST_RUNS)
        self._runs_left = runs * self._effort
        try:
            while self._leads:
                self._follow(*self._leads.popleft())
        except _Spent:
            pass
        return self._found

    def _follow(self, call: Call, watcher: BranchWatcher) -> None:
        reads = []
        for index, read in enumerate(watcher.reads):
            key = (read.line, read.value is True, len(read.margins))
            if key not in self._aimed:
                self._aimed.add(key)
                reads.append((index, read))
        for index, read in reads:
            for margin, moves_all in itertools.product(range(len(read.margins)), (False, True)):
                if self._is_open(read):
                    self._descend(call, index, margin, moves_all, _aim_of(read))
        for _, read in reads:
            for variant in _variants(call, read.numbers):
                if not self._is_open(read):
                    break
                self._try(variant, "")

    def _is_open(self, read: Read) -> bool:
        return not isinstance(read.value, bool) or len(self._coverage.ways[read.line]) < 2

    def _try(self, call: Call, aim: str, with_gradients: bool = False) -> BranchWatcher | None:
        """None if the module refuses."""
        if self._runs_left <= 0 or len(self._paths) > _MOST_PATHS:
            raise _Spent
        self._runs_left -= 1
        watcher = BranchWatcher(self._coverage)
        try:
            self._truth.run(call, exact=True, watcher=watcher, with_gradients=with_gradients)
        except Exception:
            return None
        if watcher.path not in self._paths:
            self._paths.add(watcher.path)
            plain = call.like({name: value.detach() for name, value in call.tensors.items()})
            self._leads.append((plain, watcher))
            self._found.append((plain, aim))
        return watcher

    def _descend(self, call: Call, index: int, margin: int, moves_all: bool, aim: str) -> None:
        """Newton's steps on the real inputs, until the margin has crossed zero by a little."""
        signs = None
        known = len(self._paths)
        for _ in range(_MOST_STEPS):
            reals = {
                name: value.detach().clone().requires_grad_()
                for name, value in call.tensors.items()
                if value.is_floating_point()
            }
            if not reals:
                return
            watcher = self._try(call.like(reals), aim, with_gradients=True)
            reads = watcher.reads if watcher else []
            if (
                len(self._paths) > known
                or index >= len(reads)
                or margin >= len(reads[index].margins)
            ):
                return
            with torch.enable_grad():
                left, right = reads[index].margins[margin]
                if not any(getattr(side, "requires_grad", False) for side in (left, right)):
                    return
                gaps = (left - right).flatten()
                if signs is None or signs.shape != gaps.shape:
                    signs = torch.where(gaps >= 0, 1.0, -1.0)
                    beyond = 0.02 * (abs(torch.as_tensor(right)).max().item() or 0.05)
                rest = (signs * gaps + beyond).clamp(min=0)
                # Where all of the elements must turn, some have turned already.
                most = signs == signs.mode().values
                loss = rest[~most if moves_all and not most.all() else slice(None)]
                loss = loss.sum() if moves_all else loss.min()
                moved = _stepped(reals, loss)
            if moved is None:
                return
            call = call.like(moved)


def _aim_of(read: Read) -> str:
    return f"the branch at {read.line} goes the other way"


def _stepped(reals: dict[str, Any], loss: Any) -> dict[str, Any] | None:
    try:
        gradients = torch.autograd.grad(loss, list(reals.values()), materialize_grads=True)
    except RuntimeError:  # An operator has no gradient, or has worked in place.
        return None
    steepness = sum(gradient.double().square().sum() for gradient in gradients)
    length = loss.detach() / steepness
    if not torch.isfinite(length) or length == 0:
        return None
    return {
        name: value.detach() - length * gradient
        for (name, value), gradient in zip(reals.items(), gradients, strict=True)
    }


def _variants(call: Call, numbers: set[float]) -> Iterator[Call]:
    """For what has no gradient: each input with a number planted in it, shifted or scaled."""
    targets = [0, 1, *sorted(numbers - {0, 1}, key=abs, reverse=True)]

    def changes(value: Any) -> Iterator[Any]:
        last = torch.zeros(value.numel(), dtype=torch.bool, device=value.device)
        last[-1:] = True
        last = last.reshape(value.shape)
        if value.dtype == torch.bool:
            yield from (value ^ last, torch.ones_like(value), torch.zeros_like(value))
            return
        for target in targets:
            yield from (torch.where(last, target, value), value * 0 + target)
        for target in targets:
            yield from (
                torch.where(last, target + 1, value),
                value * 0 + target + 1,
                value + target,
            )
        if value.is_floating_point():
            yield from (value * factor for factor in (-1, 0.1, 10, 1e-3, 1e3))
            yield from (value.abs(), -value.abs())

    columns = [zip(itertools.repeat(name), changes(x)) for name, x in call.tensors.items()]
    for row in itertools.zip_longest(*columns):
        yield from (call.like({name: value}) for name, value in filter(None, row))
