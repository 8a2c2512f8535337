"""Models and arrays as files. It imports a library only if given one of its objects."""

import io
import os
import sys
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote


class StoredArrays(Mapping[str, Any]):
    """A folder of NAME.npy, read now. NumPy is needed only by whoever asks for an array."""

    def __init__(self, folder: Path) -> None:
        self._files = {
            unquote(path.stem): path.read_bytes() for path in sorted(folder.glob("*.npy"))
        }

    def __getitem__(self, name: str) -> Any:
        import numpy as np

        return np.load(io.BytesIO(self._files[name]))

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __repr__(self) -> str:
        return repr(dict(self))


def is_module(model: object) -> bool:
    return "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module)


def bytes_of(model: Any) -> Any:
    """None unless the model is in memory."""
    if "onnx" in sys.modules and isinstance(model, sys.modules["onnx"].ModelProto):
        return model.SerializeToString()
    return model if isinstance(model, bytes | bytearray | memoryview) else None


def save_model(model: Any, path: Path) -> str:
    """The command's word for a name, a path or a model in memory, which is saved at `path`."""
    if isinstance(model, str):
        return f"./{model}" if model.startswith("-") else model
    if isinstance(model, os.PathLike):
        # A relative one could be taken for a built-in model.
        return str(Path(model).absolute())
    if (content := bytes_of(model)) is not None:
        path.write_bytes(content)
        return str(path)
    raise TypeError(
        "expected a path, bytes, an onnx.ModelProto or a torch.nn.Module, "
        f"got {type(model).__name__}"
    )


def save_inputs(inputs: Any, path: Path) -> str:
    """The command's word for a path, or for arrays by name, saved as an .npz at `path`."""
    if isinstance(inputs, str | os.PathLike):
        return str(Path(inputs))
    if not isinstance(inputs, Mapping):
        raise TypeError(f"expected the inputs by name, or a path; got {type(inputs).__name__}")
    import numpy as np

    # numpy.savez would take an input named `file` for its own argument.
    with zipfile.ZipFile(path, "w") as archive:
        for name, value in inputs.items():
            array = value.detach().cpu().numpy() if hasattr(value, "detach") else value
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return str(path)


def input_flags(inputs: Any, folder: Path, flag: str = "--inputs") -> list[str]:
    if inputs is None or (isinstance(inputs, Mapping) and not inputs):
        return []
    return [f"{flag}={save_inputs(inputs, folder / 'inputs.npz')}"]


def file_arguments(model: Any, candidate: Any, inputs: Any, folder: Path) -> list[str]:
    """The command's arguments for them. Neither model is a module."""
    words = [save_model(model, folder / "model.onnx")]
    if candidate is not None:
        words.append(save_model(candidate, folder / "candidate.onnx"))
    return [*words, *input_flags(inputs, folder)]
