"""The steps of a check that involves a module. Each step's report replaces those before it."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from netparity import _files
from netparity._checking import run_check
from netparity._command import Workshop
from netparity._exports.calls import Call
from netparity._exports.export_check import ExportCheck, is_onnx
from netparity._exports.exporting import Export, Method, export
from netparity._exports.server import array_of
from netparity._report import Report, in_doubt, with_note

# These say what to compare an export with, or how to compile it.
_OF_FILES = ["candidate_cmd", "optimizer_cmd", "backend", "weights", "precision"]
_OF_FILES += ["min_cosine", "min_top1", "max_error", "max_kl"]


@dataclasses.dataclass(frozen=True)
class ModuleCheck:
    shop: Workshop
    options: Mapping[str, Any]
    method: Method
    examples_only: bool

    def run(self, model: Any, candidate: Any, inputs: Any) -> Report:
        call = Call.of(inputs)
        if candidate is None:
            return self._of_own_export(model, call)
        subjects = [
            x if _files.is_module(x) else _files.save_model(x, self.shop.new_folder() / "file.onnx")
            for x in (model, candidate)
        ]
        files = [x for x in subjects if isinstance(x, str)]
        report = None
        if files:
            module = next(x for x in subjects if not isinstance(x, str))
            report = self._of_file(module, files[0], call, subjects[0] is module)
        return self._through_exports(subjects, call) if report is None else report

    def _for_truth(self, *also_without: str) -> dict[str, Any]:
        return {k: v for k, v in self.options.items() if k not in (*_OF_FILES, *also_without)}

    def _export(self, module: Any, call: Call, other: Export | None = None) -> Export:
        name = "export.onnx" if other is None else "other_export.onnx"
        return export(module, call, self.shop.new_folder() / name, self.method, other)

    def _of_own_export(self, module: Any, call: Call) -> Report:
        """The export against the module, and then our rewrite against the export."""
        check = ExportCheck(self.shop, module, call)
        own = self._export(module, call)
        obstacle = check.obstacle(own.path)
        first = None if obstacle else check.of_own(own, self._for_truth("args"), self.examples_only)
        if first is not None and first.verdict == "mismatch":
            return first
        inputs = {name: call.tensors[name] for name in own.inputs}
        report = self._compare([str(own.path)], inputs, is_binding=self.examples_only)
        if first is None:
            return with_note(report, f"the export itself was not checked: {obstacle}")
        # Live weights are there to cure just what an untrained module leaves in doubt.
        if report and not first and self.options["weights"] != "live":
            return in_doubt(report, f"of the export: {'; '.join(first.reasons)}")
        trials = first.json["search"]["trials"]
        report = with_note(report, f"the export agrees with the module in {trials} trials")
        return dataclasses.replace(report, json={**report.json, "export": first.json})

    def _of_file(self, module: Any, name: str, call: Call, is_candidate: bool) -> Report | None:
        """None if the file must be compared with an export instead."""
        path = Path(name, "model.onnx") if Path(name).is_dir() else Path(name)
        if not is_onnx(path) or any(self.options[option] is not None for option in _OF_FILES):
            return None
        check = ExportCheck(self.shop, module, call)
        paired = None if check.obstacle(path) else check.pair(path)
        if paired is None or not (is_candidate or check.gives_all_outputs(paired)):
            return None
        return check.run(paired, self.options, self.examples_only)

    def _through_exports(self, subjects: list[Any], call: Call) -> Report:
        """An export holds only as far as tracing froze nothing, so past that there is a new one."""
        files, exports = self._files_of(subjects, call)
        frozen = [] if self.examples_only else self._witnesses(exports, call)
        for witness in frozen:
            report = self._at(subjects, witness)
            if not report:
                return report
        if not (frozen or self.examples_only or self.options["search"] == 0):
            report = self._compare(files, self._inputs(subjects, exports, call), is_binding=False)
            if report.verdict == "mismatch":
                return report
        report = self._at(subjects, call, (files, exports))
        if frozen:
            note = (
                "tracing freezes a module here, "
                f"so only {len(frozen) + 1} sets of inputs were compared"
            )
            return with_note(report, note)
        return report

    def _files_of(
        self, subjects: list[Any], call: Call
    ) -> tuple[list[str], list[tuple[Any, Export]]]:
        files: list[str] = []
        exports: list[tuple[Any, Export]] = []
        for subject in subjects:
            if not isinstance(subject, str):
                exports.append(
                    (subject, self._export(subject, call, exports[0][1] if exports else None))
                )
            files.append(subject if isinstance(subject, str) else str(exports[-1][1].path))
        return files, exports

    def _own_reports(
        self, exports: list[tuple[Any, Export]], call: Call, examples_only: bool
    ) -> list[Report]:
        # An assumption may be about an input of the file beside it.
        options = {name: self.options[name] for name in ("seed", "search", "atol", "rtol")}
        checks = [(ExportCheck(self.shop, module, call), own) for module, own in exports]
        return [
            c.of_own(own, options, examples_only) for c, own in checks if not c.obstacle(own.path)
        ]

    def _witnesses(self, exports: list[tuple[Any, Export]], call: Call) -> list[Call]:
        reports = self._own_reports(exports, call, examples_only=False)
        return [call.like(f.inputs) for report in reports for f in report.findings if f.nodes]

    def _at(
        self,
        subjects: list[Any],
        call: Call,
        made: tuple[list[str], list[tuple[Any, Export]]] | None = None,
    ) -> Report:
        """On those inputs alone."""
        files, exports = made or self._files_of(subjects, call)
        report = self._compare(files, self._inputs(subjects, exports, call), is_binding=True)
        for own in self._own_reports(exports, call, examples_only=True) if report else []:
            if own.blame and own.blame.nodes:
                return in_doubt(report, f"a module's export is itself wrong: {own.reasons[0]}")
        return report

    def _inputs(
        self, subjects: list[Any], exports: list[tuple[Any, Export]], call: Call
    ) -> dict[str, Any]:
        """Under names that the model knows. To the command, "#0" is a file's first input."""
        if not isinstance(subjects[0], str):
            return {name: call.tensors[name] for name in exports[0][1].inputs}
        if call.by_keyword:
            return call.tensors
        return {f"#{place}": tensor for place, tensor in enumerate(call.tensors.values())}

    def _compare(self, files: list[str], inputs: Mapping[str, Any], is_binding: bool) -> Report:
        arrays = {name: array_of(tensor) for name, tensor in inputs.items()}
        flag = "--inputs" if is_binding else "--examples"
        flags = _files.input_flags(arrays, self.shop.new_folder(), flag)
        return run_check(self.shop, [*files, *flags], self.options)
