#!/usr/bin/env python3
"""Saves a model as ONNX Runtime optimises it, for `netparity check --optimizer-cmd`.

Usage: optimize_onnxruntime.py MODEL OPTIMIZED [basic|extended|all]

The default is extended. At `all` it may write layouts that netparity cannot read.

It needs only onnxruntime, and may be copied anywhere.
"""

import os
import sys
from pathlib import Path

import onnxruntime

# ONNX Runtime does not list them, and ignores a name that it does not know.
PASSES = """
AttentionFusion BiasGeluFusion BiasSoftmaxFusion CastChainElimination CastElimination
ClipQuantRewrite CommonSubexpressionElimination ConstantFolding ConstantSharing ConvActivationFusion
ConvAddFusion ConvBNFusion ConvMulFusion DivMulFusion DoubleQDQPairsRemover
DynamicQuantizeMatMulFusion EliminateDropout EliminateIdentity EliminateSlice EmbedLayerNormFusion
ExpandElimination FastGeluFusion FuseReluClip GatherSliceToSplitFusion GatherToSliceFusion
GeluFusionL1 GeluFusionL2 GemmActivationFusion GemmSumFusion GemmTransposeFusion LayerNormFusionL1
LayerNormFusionL2 MatMulActivationFusion MatMulAddFusion MatMulIntegerToFloatFusion
MatMulScaleFusion MatMul_BatchNormalization_Fusion MatmulTransposeFusion NoopElimination
NotWhereFusion Pad_Fusion PreShapeNodeElimination QDQPropagationTransformer QDQS8ToU8Transformer
QDQSelectorActionTransformer QuickGeluFusion ReluQuantRewrite ReshapeFusion
SimplifiedLayerNormFusion SkipLayerNormFusion SliceConcatToSpaceToDepthFusion SwiGluFusion
TransposeOptimizer UnsqueezeElimination
"""


def main(model: str, optimized: str, level: str = "extended") -> None:
    if listing := os.environ.get("NETPARITY_PASS_LIST"):
        Path(listing).write_text("\n".join(PASSES.split()))
    skipped = os.environ.get("NETPARITY_SKIP_PASSES", "").split(",")
    options = onnxruntime.SessionOptions()
    levels = onnxruntime.GraphOptimizationLevel
    options.graph_optimization_level = getattr(levels, f"ORT_ENABLE_{level.upper()}")
    options.optimized_model_filepath = optimized
    options.intra_op_num_threads = 1
    onnxruntime.InferenceSession(
        model, options, providers=["CPUExecutionProvider"], disabled_optimizers=skipped
    )


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[3:] not in ([], ["basic"], ["extended"], ["all"]):
        sys.exit(__doc__)
    main(*sys.argv[1:])
