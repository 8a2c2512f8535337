import operator
import threading
from collections.abc import Callable, Iterable
from typing import Any

from netparity._errors import InputError


class State:
    """One sequence of tokens in a language model, with its cache. `Session.start` gives one."""

    def __init__(self, session: Any, sequence: Any, call: Callable[..., Any]) -> None:
        self._session = session
        self._sequence = sequence
        self._call = call
        self._lock = threading.Lock()

    def feed(self, tokens: int | Iterable[int]) -> Any:
        """Adds the tokens, and gives the float32 logits of the next. On an error none is added."""
        ids = _token_list(tokens)
        is_main = threading.get_ident() == threading.main_thread().ident
        with self._lock:
            return self._call(self._session.feed, self._sequence, ids, is_main)

    def rewind(self, length: int) -> None:
        """Forgets all but the first `length` tokens."""
        with self._lock:
            self._call(self._sequence.rewind, operator.index(length))

    @property
    def length(self) -> int:
        """How many tokens it holds."""
        with self._lock:
            return int(self._sequence.length())

    @property
    def in_place(self) -> bool:
        """If not, each step copies the cache and compiles a plan."""
        with self._lock:
            return bool(self._sequence.is_in_place())


def _token_list(tokens: Any) -> list[int]:
    listed = tokens.tolist() if hasattr(tokens, "tolist") else tokens
    try:
        ids = [
            operator.index(id_) for id_ in (listed if isinstance(listed, Iterable) else [listed])
        ]
    except TypeError:
        raise InputError(
            f"expected a token's id or a flat list of ids, got {tokens!r:.60}; a state holds one "
            "sequence"
        ) from None
    for id_ in ids:
        if not 0 <= id_ < 2**31:
            raise InputError(f"{id_} is no token's id")
    return ids
