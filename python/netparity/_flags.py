"""Keyword arguments as the command's flags."""

import os
from collections.abc import Mapping, Sequence
from typing import Any


def flags_of(options: Mapping[str, Any]) -> list[str]:
    """An option that is None or False is left out. `args` come last, as they are."""
    words = []
    for name, value in options.items():
        if name == "args" or value is None or value is False:
            continue
        if name == "dims":
            words += [f"--dim={dim}={_joined(sizes)}" for dim, sizes in value.items()]
        elif name == "input_shapes":
            words += [f"--input-shapes={x}:[{_joined(shape)}]" for x, shape in value.items()]
        else:
            flag = "--" + name.replace("_", "-")
            words += [flag] if value is True else [f"{flag}={item}" for item in as_list(value)]
    return [*words, *options.get("args", ())]


def as_list(value: Any) -> list[Any]:
    """One word, number or path stands for a list of it alone."""
    if isinstance(value, os.PathLike):
        return [os.fspath(value)]
    return [value] if isinstance(value, str) or not hasattr(value, "__iter__") else list(value)


def _joined(sizes: int | Sequence[int]) -> str:
    return ",".join(map(str, as_list(sizes)))
