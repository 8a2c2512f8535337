#!/usr/bin/env python3
"""Runs a model on ONNX Runtime, for `netparity check --candidate-cmd`.

Usage: run_onnxruntime.py MODEL INPUTS OUTPUTS

It needs only numpy and onnxruntime, and may be copied anywhere.
"""

import sys
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import onnxruntime


def main(model: str, inputs: str, outputs: str) -> None:
    given = {unquote(path.stem): np.load(path) for path in Path(inputs).glob("*.npy")}
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    results = dict(zip(names, session.run(names, given), strict=True))
    for name, value in results.items():
        np.save(Path(outputs) / f"{quote(name, safe='')}.npy", value)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
