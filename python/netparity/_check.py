import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from netparity import _files
from netparity._checking import run_check
from netparity._command import workshop
from netparity._report import Report


def check(
    model: Any,
    inputs: Any = None,
    *,
    candidate: Any = None,
    candidate_cmd: str | None = None,
    optimizer_cmd: str | None = None,
    examples_only: bool = False,
    dynamic_axes: Mapping[str, Mapping[int, str]] | None = None,
    exporter: Literal["dynamo", "torchscript"] | None = None,
    backend: str | None = None,
    dims: Mapping[str, int | Sequence[int]] | None = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    weights: Literal["given", "live"] | None = None,
    precision: Literal["f32", "bf16"] | None = None,
    seed: int | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    min_cosine: float | None = None,
    min_top1: float | None = None,
    max_error: float | None = None,
    max_kl: float | None = None,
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

    `model` and `candidate` are each a path, a built-in name, bytes, an onnx.ModelProto or a
    torch.nn.Module. `inputs` are arrays by name, or a path; those left out are generated.

    A module is the truth for the file beside it, or else for its own export, which `exporter` and
    `dynamic_axes` shape. It needs example inputs: a tensor, a tuple of them, or its keyword
    arguments. The search goes on from those to other values and sizes, unless `examples_only`.

    The other keywords are the command's flags of the same names, and `args` are more of them.
    """
    options = {
        "candidate_cmd": candidate_cmd,
        "optimizer_cmd": optimizer_cmd,
        "backend": backend,
        "dims": dims,
        "input_shapes": input_shapes,
        "weights": weights,
        "precision": precision,
        "seed": seed,
        "atol": atol,
        "rtol": rtol,
        "min_cosine": min_cosine,
        "min_top1": min_top1,
        "max_error": max_error,
        "max_kl": max_kl,
        "html": html,
        "search": search,
        "assume": assume,
        "accept": accept,
        "assumptions": assumptions,
        "witness": witness,
        "args": args,
    }
    if candidate is not None and optimizer_cmd is not None:
        raise TypeError("`candidate` and `optimizer_cmd` cannot both be given")
    with workshop(timeout) as shop:
        if _files.is_module(model) or _files.is_module(candidate):
            from netparity._exports import checks, exporting

            how = exporting.Method(exporter, dynamic_axes or {})
            return checks.ModuleCheck(shop, options, how, examples_only).run(
                model, candidate, inputs
            )
        if exporter or dynamic_axes:
            raise TypeError("`exporter` and `dynamic_axes` are for a torch.nn.Module")
        files = _files.file_arguments(model, candidate, inputs, shop.new_folder())
        return run_check(shop, files, options)


def assert_equivalent(model: Any, inputs: Any = None, **options: Any) -> Report:
    """As `check`, but fails unless the verdict is equivalent. An inconclusive one is no pass."""
    __tracebackhide__ = True
    report = check(model, inputs, **options)
    if not report:
        reasons = "\n  ".join(report.reasons)
        error = AssertionError(f"{report.verdict}: {reasons}\n\n{report.text.rstrip()}")
        error.report = report  # type: ignore[attr-defined]
        raise error
    return report
