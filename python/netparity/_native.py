"""Loads the runtime, whose source is in python/native."""

import atexit
import importlib
import os
from typing import Any

from netparity._errors import NetparityError

try:
    native: Any = importlib.import_module("netparity._runtime._native")
except ModuleNotFoundError as error:
    raise NetparityError(
        "This package was installed without the runtime, which a Session needs. Install the full "
        "wheel or the runtime's wheel; both are for CPython 3.10 or later, on x86-64 Linux."
    ) from error

atexit.register(native.hold_calls)
os.register_at_fork(
    before=native.hold_calls,
    after_in_parent=native.resume_calls,
    after_in_child=native.forget_holds,
)
