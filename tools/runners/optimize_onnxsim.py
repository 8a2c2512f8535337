#!/usr/bin/env python3
"""Simplifies a model with onnxsim, for `netparity check --optimizer-cmd`.

Usage: optimize_onnxsim.py MODEL OPTIMIZED

It needs only onnxsim, and may be copied anywhere.
"""

import os
import sys
from pathlib import Path

import onnx
import onnxsim
from onnxsim import onnxsim_cpp2py_export


def main(model: str, optimized: str) -> None:
    if listing := os.environ.get("NETPARITY_PASS_LIST"):
        Path(listing).write_text(
            "\n".join(["constant_folding", *onnxsim_cpp2py_export._list_optimizers()])
        )
    skipped = os.environ.get("NETPARITY_SKIP_PASSES", "").split(",")
    result, _ = onnxsim.simplify(
        model,
        skipped_optimizers=[name for name in skipped if name not in ("", "constant_folding")],
        skip_constant_folding="constant_folding" in skipped,
    )
    onnx.save(result, optimized)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
