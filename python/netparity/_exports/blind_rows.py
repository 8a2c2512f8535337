"""What attention gives for a query that may see no key is a convention, and exporters have others.

Such a query is mostly a padded place at the start of a text, whose results nobody reads.
"""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

# Stands for any finite number. As in check/search/judge/export_referee.h.
_LEFT_OPEN = 1e300


class _BlindRows(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, disturbs: bool) -> None:
        super().__init__()
        self.disturbs = disturbs
        self.seen = False

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        if function is not torch.nn.functional.scaled_dot_product_attention:
            return result
        mask = args[3] if len(args) > 3 else (kwargs or {}).get("attn_mask")
        if mask is None:
            return result
        is_blind = (~mask if mask.dtype == torch.bool else mask.isneginf()).all(-1, keepdim=True)
        self.seen |= bool(is_blind.any())
        other = torch.arange(1, result.shape[-1] + 1, device=result.device).sin().to(result.dtype)
        return torch.where(is_blind, other, result) if self.disturbs else result


def with_open_places(run: Callable[[], Mapping[str, Any]]) -> tuple[Mapping[str, Any], bool]:
    """The results, marked where they depend on that convention, and whether any query did."""
    with _BlindRows(disturbs=False) as rows:
        results = run()
    if not rows.seen:
        return results, False
    with _BlindRows(disturbs=True):
        others = run()
    marked = dict(results)
    for name, value in results.items():
        if others[name].shape == value.shape:
            marked[name] = value.double().masked_fill(others[name] != value, _LEFT_OPEN)
    return marked, True
