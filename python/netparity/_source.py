"""A session's model, as a name that the runtime can open for as long as the session lasts."""

import os
import shutil
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from netparity import _files
from netparity._errors import NetparityError


class Source:
    def __init__(self, model: Any, make_memory_file: Callable[[], int]) -> None:
        content = _files.bytes_of(model)
        self._is_in_memory = content is not None
        if content is not None:
            # A server's disks may be read-only.
            descriptor = make_memory_file()
            weakref.finalize(self, os.close, descriptor).atexit = False  # type: ignore[misc]
            with open(descriptor, "wb", closefd=False) as file:
                file.write(content)
            self.name = f"/proc/self/fd/{descriptor}"
        elif isinstance(model, str) and not os.path.lexists(model):
            self.name = model
        elif isinstance(model, str | os.PathLike):
            # A file wins over a built-in model of its name, whose weights are random.
            self.name = str(Path(model).absolute())
        else:
            raise TypeError(
                f"expected a path, bytes or an onnx.ModelProto, got {type(model).__name__}"
            )
        self._stamp = self._present_stamp()

    def for_user(self, message: str) -> str:
        return message.replace(self.name, "the model in memory") if self._is_in_memory else message

    def for_command(self, folder: Path) -> str:
        """Raises NetparityError if that would now be another model."""
        if self._is_in_memory:
            return str(shutil.copyfile(self.name, folder / "model.onnx"))
        if self._present_stamp() != self._stamp:
            raise NetparityError(
                f"{self.name} has changed since this session loaded it; make a new session", 2
            )
        return self.name

    def _present_stamp(self) -> tuple[int, int, int] | None:
        path = Path(self.name)
        try:
            status = (path / "model.onnx" if path.is_dir() else path).stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns
