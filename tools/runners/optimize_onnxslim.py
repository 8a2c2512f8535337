#!/usr/bin/env python3
"""Slims a model with onnxslim, for `netparity check --optimizer-cmd`.

Usage: optimize_onnxslim.py MODEL OPTIMIZED

It needs only onnxslim and onnxruntime, and may be copied anywhere.
"""

import os
import sys
from pathlib import Path

import onnx
import onnxruntime  # noqa: F401 (onnxslim folds constants with it)
import onnxslim
from onnxslim.core import OptimizationSettings
from onnxslim.core.pattern.registry import DEFAULT_FUSION_PATTERNS


def main(model: str, optimized: str) -> None:
    # The patterns make up graph_fusion, and say more.
    stages = [stage for stage in OptimizationSettings.keys() if stage != "graph_fusion"]  # noqa: SIM118
    if listing := os.environ.get("NETPARITY_PASS_LIST"):
        Path(listing).write_text("\n".join([*stages, *DEFAULT_FUSION_PATTERNS]))
    skipped = os.environ.get("NETPARITY_SKIP_PASSES", "").split(",")
    result = onnxslim.slim(
        model,
        skip_optimizations=[name for name in skipped if name in stages],
        skip_fusion_patterns=[name for name in skipped if name in DEFAULT_FUSION_PATTERNS],
    )
    onnx.save(result, optimized)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
