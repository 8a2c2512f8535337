#!/usr/bin/env python3
"""Quantises a model with ONNX Runtime, for `netparity check --optimizer-cmd`.

Usage: quantize_onnxruntime.py MODEL OPTIMIZED [SAMPLE.npz...]

With samples of its inputs the quantisation is static, and without them it is dynamic.

It needs only numpy, onnx and onnxruntime, and may be copied anywhere.
"""

import sys

import numpy as np
import onnx
from onnxruntime import quantization


class Samples:
    def __init__(self, paths: tuple[str, ...]) -> None:
        self.samples = (dict(np.load(path)) for path in paths)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.samples, None)


def main(model: str, optimized: str, *samples: str) -> None:
    # Given a path, it would write a second file beside the model.
    loaded = onnx.load(model)
    if samples:
        quantization.quantize_static(loaded, optimized, Samples(samples))
    else:
        quantization.quantize_dynamic(loaded, optimized)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
