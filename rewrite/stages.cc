#include "rewrite/stages.h"

#include <array>

namespace netparity {
namespace {

constexpr auto kStages = std::to_array<Stage>({
    // Simplify, so that patterns are whole and no dead reader blocks a fusion.
    {0, "DeadCodeElim"},
    {5, "FoldConstants"},
    {10, "RemoveIdentity"},
    {15, "CommonSubexpressionElim"},
    // Bring quantised layers into one form: float layers on dequantised values.
    {16, "ScaleIntegerProducts"},
    {17, "HoistDequantize"},
    // Recognise formulas before their parts are folded or fused into something else.
    {20, "RecognizeAttention"},
    {20, "RecognizeGELU"},
    {20, "RecognizeHardSwish"},
    {20, "RecognizeLayerNorm"},
    {20, "RecognizeRotation"},
    {20, "RecognizeSiLU"},
    // A layer norm has an RMS norm inside it.
    {21, "RecognizeRMSNorm"},
    {22, "FuseGroupedAttention"},
    {23, "HoistSlice"},
    // Fold into weights. A scale may stand before a batch norm or behind it.
    {25, "FoldPad"},
    {28, "FoldScaleShift"},
    {30, "FoldBatchNorm"},
    {30, "FuseConvBN"},
    {32, "FoldScaleShift"},
    {40, "FoldTranspose"},
    // Fuse post-ops, which may come in any order, and then what is left between layers.
    {50, "FuseActivation"},
    {55, "FuseBinary"},
    {60, "FuseSum"},
    {65, "FuseBinary"},
    {70, "FuseActivation"},
    {72, "FuseQuantizedLayer"},
    {73, "FuseSnap"},
    {75, "FuseElementwise"},
    {80, "ConcatInPlace"},
    // Place. The first two run only for NNPACK.
    {90, "AddNNPACK"},
    {95, "FuseNNPACKConvRelu"},
    {100, "RewriteForMKLDNN"},
});

}  // namespace

std::span<const Stage> BuiltInStages() { return kStages; }

}  // namespace netparity
