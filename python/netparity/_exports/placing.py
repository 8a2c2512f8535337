"""Finds where a file parts from its module, by lining up their values on the witness.

Many values have no twin for good reasons: the file spells an operator in parts, or has folded two.
Those are told from the fault in two ways. A value is cleared if one that is computed from it has a
twin again. And it says nothing if it lacks a twin on the examples too, where the outputs agree.
"""

import dataclasses
import difflib
import itertools
from collections import defaultdict
from collections.abc import Mapping

from netparity._exports.sketches import Index
from netparity._exports.traces import ENTER, READ, Step, Trace

_MOST_NODES = 8

# What stands for the same step in another run.
_Key = tuple[str, str, str]


@dataclasses.dataclass(frozen=True)
class Place:
    submodule: str
    line: str
    nodes: list[str]


@dataclasses.dataclass(frozen=True)
class Runs:
    """Of the same inputs."""

    module: Trace
    file: Trace

    def error(self, output: str) -> float:
        if output not in self.module.outputs or output not in self.file.outputs:
            return 1
        ours = self.module.steps[self.module.outputs[output]].gives
        theirs = self.file.steps[self.file.outputs[output]].gives
        return min((a.distance(b) for a in ours for b in theirs), default=1)


class _Side:
    def __init__(
        self, trace: Trace, other: Trace, tolerance: float, usual: "_Side | None" = None
    ) -> None:
        self.steps = trace.steps
        self._outputs = trace.outputs
        index = Index(other.sketches(), tolerance)
        # For each step, the first of the other side's that gives the same.
        self.twins: list[int | None] = []
        self.partners: dict[_Key, set[_Key]] = defaultdict(set)
        for step in self.steps:
            found = index.find(step.gives[0]) if step.gives else []
            keys = {_key(other.steps[i]) for i in found}
            self.partners[_key(step)] |= keys
            # A wrong value may happen to be one that the other side has in another place.
            expected = usual.partners[_key(step)] if usual else set()
            self.twins.append(found[0] if found and (keys & expected or not expected) else None)
        self._cleared: set[int] = set()
        for i in reversed(range(len(self.steps))):
            if i in self._cleared or self.is_anchor(i):
                self._cleared.update(self.steps[i].reads)

    def is_anchor(self, i: int) -> bool:
        return self.twins[i] is not None and self.steps[i].gives[0].is_telling()

    def origin(self, i: int) -> int:
        """The step that first gave this one's value, which may since have been reshaped."""
        while same := [j for j in self.steps[i].reads if self.twins[j] == self.twins[i]]:
            i = same[-1]
        return i

    def behind(self, step: int) -> list[int]:
        """It and the steps without a twin that lead to it, in order."""
        found = set()
        pending = [step]
        while pending:
            i = pending.pop()
            if i not in found and not self.is_anchor(i):
                found.add(i)
                pending += self.steps[i].reads
        wrong = sorted(i for i in found if self.twins[i] is None)
        return [i for i in wrong if i not in self._cleared] or wrong

    def suspects(self, output: str) -> list[int]:
        return self.behind(self._outputs[output]) if output in self._outputs else []

    def first_telling(self, output: str, usual: "_Side | None") -> int | None:
        suspects = self.suspects(output)
        lone = {_key(s) for s in usual.steps if not usual.partners[_key(s)]} if usual else set()
        telling = [i for i in suspects if _key(self.steps[i]) not in lone]
        return next(iter(telling or suspects), None)


def _key(step: Step) -> _Key:
    return step.name, step.submodule, step.line


def _is_within(inner: str, outer: str) -> bool:
    return outer in ("", inner) or inner.startswith(outer + ".")


def _turns(witness: Trace, usual: Trace) -> dict[int, Step]:
    """Where each submodule's own code goes otherwise than on the examples, and its step there."""
    ours: dict[str, list[int]] = defaultdict(list)
    theirs: dict[str, list[Step]] = defaultdict(list)
    for i, step in enumerate(witness.steps):
        ours[step.submodule].append(i)
    for step in usual.steps:
        theirs[step.submodule].append(step)
    turns = {}
    for submodule, own in ours.items():
        before = theirs[submodule]
        # A further trip of a loop is to be found at its end.
        pairs = zip(own, before, strict=False)
        same = len(
            list(itertools.takewhile(lambda p: _key(witness.steps[p[0]]) == _key(p[1]), pairs))
        )
        own, before = own[same:], before[same:]
        keys = [_key(witness.steps[i]) for i in own]
        matcher = difflib.SequenceMatcher(None, list(map(_key, before)), keys, autojunk=False)
        for kind, was_at, _, now_at, now_end in matcher.get_opcodes():
            # That a submodule runs at all, or once more, is its caller's choice.
            if kind != "equal" and was_at < len(before) and now_at < len(own):
                is_new = now_at < now_end
                turns[own[now_at]] = witness.steps[own[now_at]] if is_new else before[was_at]
    return turns


class Placer:
    def __init__(self, witness: Runs, usual: Runs, output: str, scopes: Mapping[str, str]) -> None:
        self._witness = witness
        self._usual = usual
        self._output = output
        self._scopes = scopes
        # Folded constants are off by a few roundings of float32.
        self._tolerance = tolerance = min(max(witness.error(output) / 20, 1e-6), 1e-4)
        self._usual_file = _Side(usual.file, usual.module, tolerance)
        self._examples_agree = usual.error(output) <= tolerance
        self._guides = (
            (_Side(usual.module, usual.file, tolerance), self._usual_file)
            if self._examples_agree
            else (None, None)
        )
        self._module = _Side(witness.module, witness.file, tolerance, self._guides[0])
        self._file = _Side(witness.file, witness.module, tolerance, self._guides[1])

    def of_failure(self, failed: str) -> Place:
        """A node may fail because an earlier one has given a wrong shape."""
        usual = self._usual_file
        twins = {step.name: step.gives for step in usual.steps if step.gives}
        shapes_now: dict[object, set[tuple[int, ...]]] = defaultdict(set)
        for step in self._witness.module.steps:
            shapes_now[_key(step)].update(sketch.shape for sketch in step.gives)
        for node, shape in self._witness.file.shapes.items():
            alike = [
                step
                for step in self._usual.module.steps
                for ours in step.gives
                for theirs in twins.get(node, ())
                if ours.shape == theirs.shape and ours.distance(theirs) <= self._tolerance
            ]
            still_run = [step for step in alike if shapes_now[_key(step)]]
            if still_run and all(shape not in shapes_now[_key(step)] for step in still_run):
                step = still_run[0]
                return Place(self._scopes.get(node, step.submodule), step.line, [node, failed])
        return Place(self._submodule_of(failed), "", [failed])

    def of_wrong_output(self) -> Place:
        ours = self._module.first_telling(self._output, self._guides[0])
        theirs = self._file.first_telling(self._output, self._guides[1])
        node = None if theirs is None else self._file.steps[theirs].name
        if ours is None:
            # The module's result is one of the file's values, so the file goes on too far.
            last = self._witness.module.outputs.get(self._output, 0)
            step = self._turn_between(self._module.origin(last), len(self._module.steps))
            step = step or Step("", submodule=self._submodule_of(node) if node else "")
        else:
            step = self._step_to_blame(ours, node)
        return Place(step.submodule, step.line, self._nodes(theirs, step.submodule))

    def _step_to_blame(self, first: int, node: str | None) -> Step:
        steps = self._module.steps
        chain = self._module.behind(first)
        anchors = [i for j in chain for i in steps[j].reads if self._module.twins[i] is not None]
        since = self._module.origin(max(anchors, default=0))
        if turn := self._turn_between(since, first):
            return turn
        # A submodule that does nothing in evaluation mode has no step of its own.
        scope = self._scopes.get(node or "")
        if scope and not _is_within(steps[first].submodule, scope):
            for step in steps[since:first]:
                if step.name == ENTER + scope:
                    return dataclasses.replace(step, submodule=scope)
        return steps[first]

    def _turn_between(self, since: int, until: int) -> Step | None:
        """A branch after the last value that was right."""
        steps = self._module.steps
        turns = _turns(self._witness.module, self._usual.module) if self._examples_agree else {}
        # The file may have been traced on other examples than these.
        reads = {i: step for i, step in enumerate(steps) if step.name == READ}
        between = [i for i in (turns or reads) if since < i <= until]
        if not between:
            return None
        turn = (turns or reads)[max(between)]
        lines = [
            s.line for i, s in reads.items() if since < i <= until and s.submodule == turn.submodule
        ]
        return dataclasses.replace(turn, line=lines[-1]) if lines else turn

    def _submodule_of(self, node: str) -> str:
        """By its name, or else by the first value from it on that has a twin on the examples."""
        if node in self._scopes:
            return self._scopes[node]
        side = self._usual_file
        reached: set[int] = set()
        for i, step in enumerate(side.steps):
            if step.name == node or reached.intersection(step.reads):
                reached.add(i)
                twin = side.twins[i]
                # A reshaped value is the twin of what it was made from.
                if twin is not None and twin not in (side.twins[j] for j in step.reads):
                    return self._usual.module.steps[twin].submodule
        return ""

    def _nodes(self, first: int | None, submodule: str) -> list[str]:
        if first is None:
            return []
        names = [self._file.steps[i].name for i in self._file.behind(first)][-_MOST_NODES:]
        if not self._examples_agree:
            # Nothing tells the parts of an operator from its result, so it names neighbours too.
            later = [self._file.steps[i].name for i in self._file.suspects(self._output)]
            names += [name for name in later if self._scopes.get(name) == submodule]
        return list(dict.fromkeys(names))[:_MOST_NODES]
