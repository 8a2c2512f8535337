// The closed set of operators. The reference and the plain loops visit it with no default case, so
// a primitive that either lacks fails to compile.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/ops/elementwise.h"
#include "graph/ops/formula.h"
#include "graph/ops/gather.h"
#include "graph/ops/gradients.h"
#include "graph/ops/leaves.h"
#include "graph/ops/linear.h"
#include "graph/ops/movement.h"
#include "graph/ops/normalization.h"
#include "graph/ops/quantized.h"
#include "graph/ops/random.h"
#include "graph/ops/recurrent.h"
#include "graph/ops/reduction.h"
#include "graph/ops/selection.h"
#include "graph/ops/spatial.h"
#include "graph/ops/transformer.h"

namespace netparity {

// clang-format off
using Op = std::variant<
    Input, Constant,
    Unary, Binary, Compare, Select, Cast, Confine, Dropout, RandomDraw, Formula,
    Conv, ConvTranspose, Pool, Linear, MatMul, Attention, Lstm, Gru,
    BatchNorm, BatchNormTraining, GroupNorm, LayerNorm, Lrn, Softmax,
    Reduce, ArgMax, CumSum, TopK, Suppress,
    Identity, Copy, Reshape, Transpose, Concat, Slice, Expand, Pad,
    Gather, GatherElements, GatherNd, Scatter, Blend,
    Quantize, DynamicRange, Dequantize, Snap, IntegerLayer, BlockedLinear,
    ConvWeightGradient, PoolGradient, BatchNormGradient,
    RmsNorm, Rotation, GroupedAttention>;
// clang-format on

template <typename... Ops>
bool IsOneOf(const Op& op) {
  return (std::holds_alternative<Ops>(op) || ...);
}

std::string_view OpName(const Op& op);

// The name with what a reader wants to know beside it: "Conv+add+relu", "Pool:max".
std::string OpSummary(const Op& op);

// One of each operator, with default attributes.
std::vector<Op> AllOps();

// The types of the results. Throws, naming the operator, if the operands do not suit it.
Types InferTypes(const Op& op, TypeSpan operands);

// Spells out the attributes whose defaults depend on the operands' rank.
void FillDefaults(Op& op, TypeSpan operands);

void VisitFields(Op& op, FieldVisitor& visitor);

// Null for an operator that takes no post-ops.
const PostOps* PostOpsOf(const Op& op);
PostOps* PostOpsOf(Op& op);

}  // namespace netparity
