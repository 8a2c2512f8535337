"""Names what a module returns by its own structure. Importing this imports PyTorch."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch.utils import _pytree


def named_results(result: Any) -> dict[str, Any]:
    """Each tensor under its key or place: `logits`, `output[1]`, `states[0].key`."""
    named = dict(_leaves(result if _fields(result) is not None else [result], ""))
    if not named:
        raise TypeError("the module returns no tensor")
    return named


def is_place(name: str) -> bool:
    return re.fullmatch(r"output\[\d+\]", name) is not None


def _fields(result: Any) -> Mapping[Any, Any] | None:
    if isinstance(result, Mapping):
        return result
    if isinstance(result, tuple) and hasattr(result, "_fields"):
        return dict(zip(result._fields, result, strict=True))
    if dataclasses.is_dataclass(result):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    return None


def _places(result: Any) -> list[Any]:
    """Nested tuples count as one flat one, in which None keeps its place."""
    if isinstance(result, tuple | list) and _fields(result) is None:
        return [place for part in result for place in _places(part)]
    return [result]


def _leaves(result: Any, path: str) -> Iterator[tuple[str, Any]]:
    if torch.is_tensor(result):
        yield path, result
    elif isinstance(result, bool | int | float):
        yield path, torch.tensor(result)
    elif (fields := _fields(result)) is not None:
        for key, value in fields.items():
            yield from _leaves(value, f"{path}.{key}" if path else str(key))
    elif isinstance(result, tuple | list):
        for index, value in enumerate(_places(result)):
            yield from _leaves(value, f"{path or 'output'}[{index}]")
    elif result is not None and not isinstance(result, str):
        parts = _pytree.tree_leaves(result)
        if any(part is result for part in parts):
            raise TypeError(
                f"the module returns a {type(result).__name__} as {path}; "
                "wrap it in one that returns tensors"
            )
        yield from _leaves(parts, path)
