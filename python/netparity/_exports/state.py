"""Keeps a user's module as it was, whatever is done with it."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch


def dense_buffers(module: Any) -> list[Any]:
    return [
        buffer
        for buffer in module.buffers()
        if not torch.nn.parameter.is_lazy(buffer) and buffer.layout == torch.strided
    ]


@contextlib.contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """In evaluation mode. Its modes, attributes and buffers are then put back."""
    modes = {part: part.training for part in module.modules()}
    # A lazy module becomes another class at its first call, and cannot go back.
    is_lazy = any(map(torch.nn.parameter.is_lazy, module.parameters()))
    attributes = {} if is_lazy else {part: dict(vars(part)) for part in modes}
    registered = {p: dict(p._buffers) for p in attributes if isinstance(p._buffers, dict)}
    buffers = [(buffer, buffer.clone()) for buffer in dense_buffers(module)]
    try:
        module.eval()
        yield
    finally:
        for part, before in attributes.items():
            vars(part).clear()
            vars(part).update(before)
        for part, before in registered.items():
            part._buffers.update(before)
        for part, training in modes.items():
            part.training = training
        for buffer, value in buffers:
            if not torch.equal(buffer, value):
                buffer.data = value
