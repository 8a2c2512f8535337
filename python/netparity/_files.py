"""Saves models and inputs as files. It imports a library only if given one of its objects."""

import os
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def is_module(model: object) -> bool:
    return "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module)


def save_model(model: Any, path: Path) -> str:
    """The command's word for a name, a path or an onnx.ModelProto, which is saved at `path`."""
    if isinstance(model, str):
        return f"./{model}" if model.startswith("-") else model
    if isinstance(model, os.PathLike):
        # A relative one could be taken for a built-in model.
        return str(Path(model).absolute())
    if "onnx" in sys.modules and isinstance(model, sys.modules["onnx"].ModelProto):
        path.write_bytes(model.SerializeToString())
        return str(path)
    raise TypeError(
        f"expected a path, an onnx.ModelProto or a torch.nn.Module, got {type(model).__name__}"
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
