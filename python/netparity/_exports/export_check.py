"""One file against the module that it was exported from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from google.protobuf.message import DecodeError

from netparity import _files
from netparity._checking import run_check
from netparity._command import Workshop
from netparity._exports import pairing
from netparity._exports.branches import BranchWatcher, Coverage
from netparity._exports.calls import Call
from netparity._exports.exporting import Export
from netparity._exports.scopes import scopes_of
from netparity._exports.server import Server, array_of
from netparity._exports.truth import Run, Truth
from netparity._flags import as_list
from netparity._report import Report


class ExportCheck:
    """It runs the module on the examples at once, and raises whatever the module does."""

    def __init__(self, shop: Workshop, module: Any, call: Call) -> None:
        self._shop = shop
        self._call = call
        self._truth = Truth(module)
        self._coverage = Coverage()
        self._truth.run(call, exact=False)
        try:
            self._first, self._used = self._watched_run()
        except (RuntimeError, TypeError):  # An operator of its own may take only float32.
            self._truth.widens = False
            self._first, self._used = self._watched_run()

    def _watched_run(self) -> tuple[Run, set[str]]:
        watcher = BranchWatcher(self._coverage)
        run = self._truth.run(self._call, exact=True, watcher=watcher)
        return run, watcher.inputs_used | watcher.origins_of(list(run.results.values()))

    def obstacle(self, path: Path) -> str | None:
        """Why the module cannot be the truth for that file, if it cannot."""
        graph = _graph_of(path)
        if self._first.drew_numbers and pairing.draws_numbers(graph):
            return "the module draws random numbers even in evaluation mode, which no file repeats"
        halves = (torch.float16, torch.bfloat16)
        if pairing.is_in_low_precision(graph) or any(
            value.dtype in halves for value in self._first.results.values()
        ):
            return "the module's own export is in low precision"
        return None

    def pair(self, path: Path) -> pairing.Pairing | None:
        """None if the examples cannot feed the file."""
        graph = _graph_of(path)
        parameters = self._call.parameters(self._truth.module)
        inputs = pairing.pair_inputs(graph, self._call, parameters, self._used)
        if inputs is None:
            return None
        outputs = pairing.pair_outputs(graph, self._first.results, lambda: self._run(path, inputs))
        dropped = {x: parameters[x] for x in self._used - set(inputs.values())}
        return pairing.with_dropped_inputs(
            pairing.Pairing(path, inputs, outputs),
            self._call,
            dict(sorted(dropped.items())),
            self._shop.new_folder(),
        )

    def gives_all_outputs(self, paired: pairing.Pairing) -> bool:
        return len(paired.outputs) == len(_graph_of(paired.path).output)

    def of_own(self, export: Export, options: Mapping[str, Any], examples_only: bool) -> Report:
        inputs = {name: name for name in export.inputs}
        kept = {entry.name for entry in _graph_of(export.path).output}
        outputs = {name: ours for name, ours in export.results.items() if name in kept}
        return self.run(pairing.Pairing(export.path, inputs, outputs), options, examples_only)

    def run(
        self, paired: pairing.Pairing, options: Mapping[str, Any], examples_only: bool
    ) -> Report:
        submodules = {name for name, _ in self._truth.module.named_modules()}
        search = 1 if options.get("search") is None else options["search"]
        server = Server(
            self._truth,
            self._call,
            self._first.results,
            self._coverage,
            paired,
            scopes_of(_graph_of(paired.path), submodules),
            effort=0 if examples_only else search,
            accepted=as_list(options.get("accept", ())),
        )
        flag = "--inputs" if examples_only else "--examples"
        inputs = _files.input_flags(self._arrays(paired.inputs), self._shop.new_folder(), flag)
        return run_check(self._shop, [str(paired.path), *inputs], options, server.answer)

    def _arrays(self, inputs: Mapping[str, str]) -> dict[str, Any]:
        return {name: array_of(self._call.tensors[ours]) for name, ours in inputs.items()}

    def _run(self, path: Path, inputs: Mapping[str, str]) -> Mapping[str, Any]:
        folder = self._shop.new_folder()
        flags = [*_files.input_flags(self._arrays(inputs), folder), f"--outputs={folder}/outputs"]
        # If it fails, the check says why.
        self._shop.run(["run", str(path), *flags])
        return _files.StoredArrays(folder / "outputs")


def _graph_of(path: Path) -> Any:
    return onnx.load(path, load_external_data=False).graph


def is_onnx(path: Path) -> bool:
    """If not, it may be a built-in model, of another format or damaged. The command tells which."""
    try:
        return path.is_file() and len(_graph_of(path).output) > 0
    except (DecodeError, OSError, ValueError):
        return False
