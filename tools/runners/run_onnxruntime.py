#!/usr/bin/env python3
"""Runs a model on ONNX Runtime, for `netparity check --candidate-cmd`.

Usage: run_onnxruntime.py MODEL INPUTS OUTPUTS [KEY=VALUE...]

The last are entries of the session's configuration, such as session.x64quantprecision=1.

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


def main(model: str, inputs: str, outputs: str, *entries: str) -> None:
    given = {unquote(path.stem): np.load(path) for path in Path(inputs).glob("*.npy")}
    options = onnxruntime.SessionOptions()
    for entry in entries:
        options.add_session_config_entry(*entry.split("=", 1))
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    # The tensors of a sequence x go by x[0], x[1] and so on.
    for sequence in (x.name for x in session.get_inputs() if "seq(" in x.type):
        count = sum(name.startswith(f"{sequence}[") for name in given)
        given[sequence] = [given.pop(f"{sequence}[{index}]") for index in range(count)]
    names = [output.name for output in session.get_outputs()]
    results = dict(zip(names, session.run(names, given), strict=True))
    for name, value in results.items():
        if isinstance(value, list):
            for index, item in enumerate(value):
                np.save(Path(outputs) / file_name(f"{name}[{index}]"), item)
        elif value is not None:
            np.save(Path(outputs) / file_name(name), value)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
