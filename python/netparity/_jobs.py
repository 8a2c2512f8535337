"""The commands that write a model: `reduce` and `rewrite`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from netparity import _files
from netparity._command import Workshop, workshop
from netparity._flags import flags_of
from netparity._report import Report, parse_report


@dataclass(frozen=True)
class Case:
    """What is left of a model that still fails."""

    folder: Path
    # By their names in the model.
    nodes: list[str]
    nodes_before: int
    reasons: list[str]
    # NumPy arrays, by name.
    inputs: Mapping[str, Any] = field(repr=False)
    expected: Mapping[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Rewrite:
    # None if nothing was saved, because the result was wrong.
    path: Path | None
    # How many places each pass changed.
    passes: dict[str, int]
    # None for a Caffe2 net that can be rewritten but not run.
    report: Report | None

    def __bool__(self) -> bool:
        return self.path is not None


def reduce(
    model: Any,
    out: str | os.PathLike[str],
    inputs: Any = None,
    *,
    candidate: Any = None,
    candidate_cmd: str | None = None,
    optimizer_cmd: str | None = None,
    backend: str | None = None,
    dims: Mapping[str, int] | None = None,
    seed: int | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    search: float | None = None,
    assume: Sequence[str] = (),
    args: Sequence[str] = (),
    timeout: float | None = None,
) -> Case:
    """Shrinks a mismatch to a case in the folder `out`. Raises NetparityError if nothing fails."""
    options = {
        "out": out,
        "candidate_cmd": candidate_cmd,
        "optimizer_cmd": optimizer_cmd,
        "backend": backend,
        "dims": dims,
        "seed": seed,
        "atol": atol,
        "rtol": rtol,
        "search": search,
        "assume": assume,
        "args": args,
    }
    with workshop(timeout) as shop:
        found, _ = shop.report(
            ["reduce", *_saved(shop, model, candidate, inputs), *flags_of(options)]
        )
    folder = Path(out)
    return Case(
        folder,
        found["nodes"],
        found["nodes_before"],
        found["reasons"],
        _files.StoredArrays(folder / "inputs"),
        _files.StoredArrays(folder / "expected"),
    )


def rewrite(
    model: Any,
    out: str | os.PathLike[str],
    inputs: Any = None,
    *,
    passes: Sequence[str] = (),
    disabled_passes: Sequence[str] = (),
    dims: Mapping[str, int] | None = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    weights: Literal["given", "live"] | None = None,
    args: Sequence[str] = (),
    timeout: float | None = None,
) -> Rewrite:
    """Applies passes, checks the result, and saves it at `out` unless it is wrong."""
    options = {
        "out": out,
        "passes": passes,
        "disable_pass": disabled_passes,
        "dims": dims,
        "input_shapes": input_shapes,
        "weights": weights,
        "args": args,
    }
    with workshop(timeout) as shop:
        found, text = shop.report(
            ["rewrite", *_saved(shop, model, None, inputs), *flags_of(options)]
        )
    report = parse_report(found, text) if "verdict" in found else None
    return Rewrite(Path(out) if found["saved"] else None, found["rewrites"], report)


def _saved(shop: Workshop, model: Any, candidate: Any, inputs: Any) -> list[str]:
    if _files.is_module(model) or _files.is_module(candidate):
        raise TypeError("a torch.nn.Module has no nodes to work on; export it, and give the file")
    return _files.file_arguments(model, candidate, inputs, shop.new_folder())
