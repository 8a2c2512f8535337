#!/usr/bin/env python3
"""Runs a model on ONNX Runtime, for `netparity check --candidate-cmd`.

Usage: run_onnxruntime.py MODEL INPUTS OUTPUTS

It needs only numpy and onnxruntime, and may be copied anywhere.
"""

import re
import sys
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import onnxruntime


def file_name(name: str) -> str:
    """Percent-encodes no more than netparity does, or a long name would not fit."""
    return re.sub(r"[/%\x00-\x1f]", lambda match: quote(match[0], safe=""), name) + ".npy"


def main(model: str, inputs: str, outputs: str) -> None:
    given = {unquote(path.stem): np.load(path) for path in Path(inputs).glob("*.npy")}
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    results = dict(zip(names, session.run(names, given), strict=True))
    for name, value in results.items():
        np.save(Path(outputs) / file_name(name), value)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
