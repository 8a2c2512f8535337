"""The quantised models that are timed. Each has its float model in the folder `float`, if any."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx


def _minilm(folder: Path) -> None:
    import huggingface_hub

    published = huggingface_hub.hf_hub_download(
        "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"
    )
    shutil.copyfile(published, folder / "model.onnx")


def _qdq(folder: Path) -> None:
    """With ONNX Runtime's defaults, and a scale for each channel."""
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        def __init__(self) -> None:
            self._samples = iter([dict(np.load(folder / "inputs.npz"))])

        def get_next(self) -> Any:
            return next(self._samples, None)

    quantization.quantize_static(
        folder / "float/model.onnx", folder / "model.onnx", Reader(), per_channel=True
    )


def _int4_rows(folder: Path) -> None:
    """One row through 24 matrices of 2048x4096, which are too many for a cache to hold."""
    random = np.random.default_rng(1701)
    nodes = []
    weights = {}
    for layer in range(24):
        depth, width = (2048, 4096) if layer % 2 == 0 else (4096, 2048)
        nibbles = random.integers(1, 16, (2, width, depth // 32, 16), np.uint8)
        weights[f"w{layer}"] = nibbles[0] | nibbles[1] << 4
        scales = random.uniform(0.5, 1.5, width * depth // 32) / (4.5 * depth**0.5)
        weights[f"s{layer}"] = scales.astype(np.float32)
        nodes.append(
            f"x{layer + 1} = com.microsoft.MatMulNBits<K={depth}, N={width}, bits=4, block_size=32,"
            f" accuracy_level=4>(x{layer}, w{layer}, s{layer})"
        )
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>'
        f"rows (float[1,2048] x0) => (float[1,2048] x24) {{ {' '.join(nodes)} }}"
    )
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(x, name) for name, x in weights.items()
    )
    onnx.save(model, folder / "model.onnx")
    np.savez(folder / "inputs.npz", x0=random.standard_normal((1, 2048), np.float32))


# By name: the float model that it is made from, and what writes it into its folder.
MODELS: dict[str, tuple[str | None, Callable[[Path], None]]] = {
    "minilm_int8": ("minilm", _minilm),
    "resnet50_qdq": ("resnet50", _qdq),
    "int4_rows": (None, _int4_rows),
}
