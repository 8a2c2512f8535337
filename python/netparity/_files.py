"""Saves models and inputs as files. It imports a library only if given one of its objects."""

import importlib.util
import inspect
import os
import sys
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


def save_inputs(inputs: Any, folder: Path) -> str:
    """The command's word for a path, or for arrays by name, which are saved in `folder`."""
    if isinstance(inputs, str | os.PathLike):
        return str(Path(inputs))
    if not isinstance(inputs, Mapping):
        raise TypeError(f"expected the inputs by name, or a path; got {type(inputs).__name__}")
    import numpy as np

    folder.mkdir()
    for name, value in inputs.items():
        array = value.detach().cpu().numpy() if hasattr(value, "detach") else value
        file_name = name.replace("%", "%25").replace("/", "%2F")
        np.save(folder / f"{file_name}.npy", array, allow_pickle=False)
    return str(folder)


def export_module(module: Any, inputs: Any, path: Path) -> dict[str, Any]:
    """Saves it as ONNX, in evaluation mode. Gives the example inputs by their names in the file."""
    import onnx
    import torch

    if inputs is None:
        raise TypeError("a torch.nn.Module needs example inputs")
    arguments: tuple[Any, ...] = ()
    if isinstance(inputs, Mapping):
        order = list(inspect.signature(module.forward).parameters) + list(inputs)
        named = {name: inputs[name] for name in sorted(inputs, key=order.index)}
    else:
        arguments = (inputs,) if torch.is_tensor(inputs) else tuple(inputs)
        named = {f"input_{index}": value for index, value in enumerate(arguments)}
    if not all(torch.is_tensor(value) for value in named.values()):
        raise TypeError("each example input must be a tensor")

    modes = {part: part.training for part in module.modules()}
    try:
        torch.onnx.export(
            module.eval(),
            arguments,
            str(path),
            kwargs={} if arguments else named,
            input_names=list(named),
            dynamo=importlib.util.find_spec("onnxscript") is not None,
            verbose=False,
        )
    finally:
        for part, training in modes.items():
            part.training = training
    # The exporter may drop inputs that nothing reads.
    kept = {entry.name for entry in onnx.load(path, load_external_data=False).graph.input}
    return {name: value for name, value in named.items() if name in kept}
