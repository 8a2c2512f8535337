"""Answers the command's questions about a module. check/exports/original.h is the other end."""

import dataclasses
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from netparity._exports.aims import Aimer
from netparity._exports.blind_rows import with_open_places
from netparity._exports.branches import BranchWatcher, Coverage
from netparity._exports.calls import Call
from netparity._exports.pairing import Pairing
from netparity._exports.placing import Placer, Runs
from netparity._exports.traces import trace_of_file, trace_of_module
from netparity._exports.truth import Truth

_LONGEST = 8192


def array_of(tensor: Any) -> Any:
    """NumPy has no bfloat16."""
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)


@dataclasses.dataclass
class Server:
    truth: Truth
    examples: Call
    # Of the run on those.
    results: Mapping[str, Any]
    coverage: Coverage
    pairing: Pairing
    scopes: Mapping[str, str]
    # That of the search for inputs. 0 keeps to the examples.
    effort: float
    accepted: Collection[str]
    # The command often asks for one run twice.
    _last: dict[bool, tuple[Call, Any]] = dataclasses.field(default_factory=dict)

    _met_blind_rows: bool = False

    def answer(self, question: dict[str, Any]) -> Any:
        asks = {
            "describe": self._describe,
            "run": self._run,
            "suggest": self._suggest,
            "place": self._place,
            "conclude": self._conclude,
        }
        return asks[question.pop("ask")](**question)  # type: ignore[operator]

    def _describe(self) -> Any:
        parameters = self.examples.parameters(self.truth.module)
        numbers = self.coverage.numbers
        return {
            "name": f"{type(self.truth.module).__name__}, run eagerly in "
            + ("float64" if self.truth.widens else "its own precision, for it fails in float64"),
            "repeat": "the same call of netparity.check",
            "parameters": {name: parameters[ours] for name, ours in self.pairing.inputs.items()},
            "missing_outputs": [r for r in self.results if r not in self.pairing.outputs.values()],
            "sizes": sorted({int(n) for n in numbers if n == int(n) and 2 < n <= _LONGEST}),
        }

    def _call(self, files: Mapping[str, str]) -> Call:
        pairs = self.pairing.inputs
        return self.examples.like({pairs[x]: np.load(files[x]) for x in files if x in pairs})

    def _run(self, exact: bool, inputs: Mapping[str, str], folder: str) -> Any:
        call = self._call(inputs)
        last, results = self._last.get(exact, (None, None))
        if last is None or not all(map(torch.equal, last.tensors.values(), call.tensors.values())):
            try:
                results = self._results(call, exact)
            except Exception:  # Whatever it raises, it has not taken these inputs.
                results = None
            self._last[exact] = call, results
        if results is None:
            return None
        # One that it gives only for some inputs is empty here, and so differs from the file's.
        absent = torch.empty(0)
        arrays = {name: results.get(ours, absent) for name, ours in self.pairing.outputs.items()}
        return _saved(arrays, Path(folder) / "result")

    def _results(self, call: Call, exact: bool) -> Mapping[str, Any]:
        if exact:
            return self.truth.run(call, exact, BranchWatcher(self.coverage)).results
        # The command asks for this run to learn what cannot be held against the file.
        results, has_blind_rows = with_open_places(lambda: self.truth.run(call, exact).results)
        self._met_blind_rows |= has_blind_rows
        return results

    def _suggest(self, folder: str) -> Any:
        found = Aimer(self.truth, self.coverage, self.effort).search(self.examples)
        return [
            {
                "aim": aim,
                "inputs": _saved(
                    {name: call.tensors[ours] for name, ours in self.pairing.inputs.items()},
                    Path(folder) / str(number),
                ),
            }
            for number, (call, aim) in enumerate(found)
        ]

    def _runs(self, account: dict[str, Any]) -> Runs:
        module = trace_of_module(self.truth, self._call(account["inputs"]))
        pairs = self.pairing.outputs.items()
        module.outputs = {x: module.outputs[ours] for x, ours in pairs if ours in module.outputs}
        return Runs(module, trace_of_file(account, module))

    def _place(self, output: str, witness: dict[str, Any], usual: dict[str, Any]) -> Any:
        placer = Placer(self._runs(witness), self._runs(usual), output, self.scopes)
        failed = witness.get("failed")
        return dataclasses.asdict(placer.of_failure(failed) if failed else placer.of_wrong_output())

    def _conclude(self) -> Any:
        """A branch that no input has turned is frozen in the file, and may have an effect."""
        notes, doubts = [], []
        for line, ways in self.coverage.ways.items():
            if len(ways) != 1 or line in self.accepted:
                continue
            text = f"the module's branch at {line} went only one way"
            if self.effort > 0 and self._has_effect(line, not next(iter(ways))):
                doubts.append(
                    f"{text}, and when it is forced the results change; give examples that take "
                    f"the other way, or accept={line!r} if there are none"
                )
            else:
                notes.append(text)
        if self._met_blind_rows:
            notes.append("results that come of a query which may see no key need only be finite")
        return {"notes": notes, "doubts": doubts}

    def _has_effect(self, line: str, way: bool) -> bool:
        watcher = BranchWatcher(self.coverage, forced={line: way})
        try:
            forced = self.truth.run(self.examples, exact=True, watcher=watcher).results
        except Exception:  # It guards against inputs that the module does not take.
            return False
        return forced.keys() != self.results.keys() or not all(
            forced[name].shape == value.shape
            and torch.allclose(forced[name].to(value), value, 1e-7, 1e-10, equal_nan=True)
            for name, value in self.results.items()
        )


def _saved(tensors: Mapping[str, Any], prefix: Path) -> dict[str, str]:
    files = {name: f"{prefix}_{number}.npy" for number, name in enumerate(tensors)}
    for name, file in files.items():
        np.save(file, array_of(tensors[name]))
    return files
