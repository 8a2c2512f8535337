"""What a copy in low precision loses against its model. docs/low-precision.md has the terms."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class OutputLoss:
    relative_error: float
    cosine: float
    # The share of rows that keep their largest element. None if the output has no rows.
    top_1: float | None
    kl: float


@dataclass(frozen=True)
class LayerLoss:
    node: str
    # None where nothing is lost.
    sqnr_db: float | None
    saturated: float
    # The outputs' error if only this layer is rounded, where that was measured.
    error_alone: float | None


@dataclass(frozen=True)
class Loss:
    types: list[str]
    samples: int
    outputs: dict[str, OutputLoss]
    layers: list[LayerLoss]
    # The layers to keep in float, each with the error that is left once those up to it are kept.
    keep_in_float: dict[str, float]


def parse_loss(json: dict[str, Any]) -> Loss:
    outputs = {
        entry["name"]: OutputLoss(
            entry["relative_error"],
            entry["cosine"],
            entry["rows_with_same_top_1"] / entry["rows"] if entry["rows"] else None,
            entry["kl"],
        )
        for entry in json["outputs"]
    }
    layers = [
        LayerLoss(entry["node"], entry["sqnr_db"], entry["saturated"], entry.get("error_alone"))
        for entry in json["layers"]
    ]
    kept = {entry["node"]: entry["error_left"] for entry in json["keep_in_float"]}
    return Loss(json["types"], json["samples"], outputs, layers, kept)
