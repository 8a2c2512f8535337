"""What a module's own Python code tells: where it is running, and which numbers it holds."""

import math
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import torch

_LIBRARIES = tuple(f"{Path(file).parent}/" for file in (torch.__file__, Path(__file__).parent))


def users_frame() -> FrameType | None:
    """The innermost one of the running module that is not PyTorch's."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith(_LIBRARIES):
        if frame.f_code.co_name == "apply" and frame.f_code.co_filename.endswith("calls.py"):
            return None
        frame = frame.f_back
    return frame


def line_of(frame: FrameType | None) -> str:
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}" if frame else ""


def _flat(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, CodeType):
            yield from _flat(value.co_consts)
        elif isinstance(value, tuple | list | frozenset) and len(value) <= 8:
            yield from (item for item in value if not isinstance(item, tuple | list))
        else:
            yield value


def numbers_in(frame: FrameType) -> set[float]:
    """Its constants, and the attributes and globals that it names."""
    code = frame.f_code
    owner = frame.f_locals.get("self")
    scopes = [frame.f_globals, getattr(owner, "__dict__", {})]
    scopes.append(getattr(scopes[1].get("config"), "__dict__", {}))
    named = [scope[name] for scope in scopes for name in code.co_names if name in scope]
    closed = [frame.f_locals.get(name) for name in code.co_freevars]
    return {
        value
        for value in _flat([*code.co_consts, *named, *closed])
        if type(value) in (int, float) and abs(value) < 1e15 and math.isfinite(value)
    }
