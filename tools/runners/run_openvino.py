#!/usr/bin/env python3
"""Runs a model on OpenVINO, for `netparity check --candidate-cmd`.

Usage: run_openvino.py MODEL INPUTS OUTPUTS

It needs only numpy and openvino, and may be copied anywhere.
"""

import sys
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import openvino


def main(model: str, inputs: str, outputs: str) -> None:
    given = {unquote(path.stem): np.load(path) for path in Path(inputs).glob("*.npy")}
    # Where the processor has bf16, OpenVINO would choose it unasked.
    compiled = openvino.Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    # It drops inputs that nothing reads, and gives one port the names of all that it merged.
    feeds = {port: given[name] for port in compiled.inputs for name in port.names & given.keys()}
    results = {name: value for port, value in compiled(feeds).items() for name in port.names}
    for name, value in results.items():
        np.save(Path(outputs) / f"{quote(name, safe='')}.npy", value)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
