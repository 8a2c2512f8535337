import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from netparity import _command, _files
from netparity._report import Report, parse_report

_SCHEMA = 1


def check(
    model: Any,
    inputs: Any = None,
    *,
    candidate: Any = None,
    backend: str | None = None,
    dims: Mapping[str, int | Sequence[int]] | None = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    weights: Literal["given", "live"] | None = None,
    precision: Literal["f32", "bf16"] | None = None,
    seed: int | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    html: str | os.PathLike[str] | None = None,
    search: float | None = None,
    assume: Sequence[str] = (),
    accept: Sequence[str] = (),
    assumptions: str | os.PathLike[str] | None = None,
    witness: str | os.PathLike[str] | None = None,
    args: Sequence[str] = (),
    timeout: float | None = None,
) -> Report:
    """Runs `netparity check`. Every verdict is returned; without one it raises NetparityError.

    `model` and `candidate` are each a path, a built-in name, an onnx.ModelProto or a
    torch.nn.Module. `inputs` are arrays by name, or a path; those left out are generated. A module
    needs example inputs: a tensor, a tuple of them, or its keyword arguments. Beside a module, a
    file gets the tensors of a tuple in the order of its inputs. The other keywords are the
    command's flags of the same names, and `args` are more of them.
    """
    command = _command.find_command()
    flags = {
        "backend": backend,
        "weights": weights,
        "precision": precision,
        "seed": seed,
        "atol": atol,
        "rtol": rtol,
        "search": search,
    }
    for flag, path in {"html": html, "assumptions": assumptions, "witness": witness}.items():
        flags[flag] = None if path is None else os.fspath(path)
    arguments = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
    for flag, words in {"assume": assume, "accept": accept}.items():
        arguments += [f"--{flag}={word}" for word in ([words] if isinstance(words, str) else words)]
    for name, sizes in (dims or {}).items():
        listed = sizes if isinstance(sizes, Sequence) else [sizes]
        arguments.append(f"--dim={name}={','.join(map(str, listed))}")
    for name, shape in (input_shapes or {}).items():
        arguments.append(f"--input-shapes={name}:[{','.join(map(str, shape))}]")

    # Bazel lets a test write only in its own folder.
    root = os.environ.get("TEST_TMPDIR") or None
    with tempfile.TemporaryDirectory(prefix="netparity-", dir=root) as scratch:
        folder = Path(scratch)
        report = folder / "report.json"
        files = _save(model, candidate, inputs, folder)
        done = _command.run(
            command, ["check", *files, *arguments, *args, f"--json={report}"], timeout
        )
        found = json.loads(report.read_text(encoding="utf-8")) if report.exists() else {}
    if "verdict" not in found or done.returncode not in (0, 1, 3):
        message = done.stderr.strip() or f"netparity ended with status {done.returncode}"
        raise _command.NetparityError(message, done.returncode)
    if found["schema"] != _SCHEMA:
        raise _command.NetparityError(f"{command} is newer than this package; upgrade the package")
    return parse_report(found, done.stdout)


def assert_equivalent(model: Any, inputs: Any = None, **options: Any) -> Report:
    """As `check`, but fails unless the verdict is equivalent. An inconclusive one is no pass."""
    __tracebackhide__ = True
    report = check(model, inputs, **options)
    if not report:
        raise AssertionError(f"{report.verdict}: {'; '.join(report.reasons)}\n\n{report}")
    return report


def _save(model: Any, candidate: Any, inputs: Any, folder: Path) -> list[str]:
    """The command's arguments for them."""
    subjects = {"model": model} if candidate is None else {"model": model, "candidate": candidate}
    modules = [role for role, subject in subjects.items() if _files.is_module(subject)]
    paths = {role: folder / f"{role}.onnx" for role in subjects}
    if modules:
        from netparity import _modules

        # To the command "#0" is a file's first input, and no file has another of that name.
        call = _modules.Call.of(inputs, "input_{}" if len(modules) == len(subjects) else "#{}")
        inputs = call.tensors
        export = None
        for role in modules:
            export = _modules.export(subjects[role], call, paths[role], export)
            if role == "model":
                inputs = {name: inputs[name] for name in inputs if name in export.inputs}
    words = [
        str(paths[role]) if role in modules else _files.save_model(subject, paths[role])
        for role, subject in subjects.items()
    ]
    if inputs is not None and not (isinstance(inputs, Mapping) and not inputs):
        words.append(f"--inputs={_files.save_inputs(inputs, folder / 'inputs.npz')}")
    return words
