#!/usr/bin/env python3
"""Runs a model on OpenVINO, for `netparity check --candidate-cmd`.

Usage: run_openvino.py MODEL INPUTS OUTPUTS

It needs only numpy and openvino, and may be copied anywhere.
"""

import re
import sys
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import openvino
from openvino.frontend import FrontEndManager


def file_name(name: str) -> str:
    """Percent-encodes no more than netparity does, or a long name would not fit."""
    return re.sub(r"[/%\x00-\x1f]", lambda match: quote(match[0], safe=""), name) + ".npy"


def main(model: str, inputs: str, outputs: str) -> None:
    given = {unquote(path.stem): np.load(path) for path in Path(inputs).glob("*.npy")}
    core = openvino.Core()
    graph = core.read_model(model)
    # OpenVINO may rename an input, as it does one that feeds a Dropout, but it keeps their order.
    # Its ONNX front end still knows their names.
    declared = FrontEndManager().load_by_framework("onnx").load(model).get_inputs()
    names = [place.get_names()[0] for place in declared]
    if len(names) != len(graph.inputs) or not given.keys() >= set(names):
        ports = [port.any_name for port in graph.inputs]
        sys.exit(f"cannot feed {ports}: the file has the inputs {names}, and got {sorted(given)}")
    # Where the processor has bf16, OpenVINO would choose it unasked.
    compiled = core.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    feeds = [given[name] for name in names]
    # It gives one port the names of all the outputs that it merged.
    results = {name: value for port, value in compiled(feeds).items() for name in port.names}
    for name, value in results.items():
        np.save(Path(outputs) / file_name(name), value)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
