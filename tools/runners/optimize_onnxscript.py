#!/usr/bin/env python3
"""Optimises a model with onnxscript, for `netparity check --optimizer-cmd`.

Usage: optimize_onnxscript.py MODEL OPTIMIZED

It needs only onnxscript, and may be copied anywhere.
"""

import os
import sys
from pathlib import Path

import onnx_ir
from onnxscript import optimizer, rewriter


def name_of(rule: rewriter.RewriteRule) -> str:
    return str(rule.name or rule._target_pattern.output_nodes[0].op_type + "Rule")


def main(model: str, optimized: str) -> None:
    # It has no switch for a rule, so that is taken out of its list.
    rules = rewriter._DEFAULT_REWRITE_RULES
    if listing := os.environ.get("NETPARITY_PASS_LIST"):
        Path(listing).write_text("\n".join(["FoldConstants", *dict.fromkeys(map(name_of, rules))]))
    skipped = os.environ.get("NETPARITY_SKIP_PASSES", "").split(",")
    kept = tuple(rule for rule in rules if name_of(rule) not in skipped)
    # The list may not be empty.
    idle = rewriter.RewriteRule(lambda op, x: op.NoSuchOperator(x), lambda op, x: op.Identity(x))
    rewriter._DEFAULT_REWRITE_RULES = kept or (idle,)
    result = onnx_ir.load(model)
    folds = False if "FoldConstants" in skipped else None
    optimizer.optimize_ir(result, should_fold=lambda _: folds)
    onnx_ir.external_data.load_to_model(result)
    onnx_ir.save(result, optimized)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
