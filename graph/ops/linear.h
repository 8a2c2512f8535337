// Matrix products.
#pragma once

#include "graph/ops/common.h"
#include "graph/ops/elementwise.h"

namespace netparity {

// (x [..., in], weights [out, in], [bias [out]], post-op operands...) -> [..., out].
struct Linear {
  static constexpr std::string_view kName = "Linear";
  bool has_bias = false;
  PostOps post_ops;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const Linear&) const = default;
};

// (a [..., m, k], b [..., k, n], post-op operands...) -> [..., m, n]. The leading axes broadcast.
struct MatMul {
  static constexpr std::string_view kName = "MatMul";
  // Whether the operand is given with its last two axes swapped.
  bool transpose_a = false;
  bool transpose_b = false;
  PostOps post_ops;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const MatMul&) const = default;
};

// (q [..., m, d], k [..., d, n], v [..., n, e], scale [], [mask]) -> softmax(q k * scale + mask) v.
// The leading axes are equal, and the mask broadcasts to [..., m, n].
struct Attention {
  static constexpr std::string_view kName = "Attention";
  bool has_mask = false;
  // Whether a row whose softmax is NaN, as when all of it is masked, weighs every value by 0.
  bool nan_to_zero = false;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const Attention&) const = default;
};

// The order of a Transpose that swaps the last two of `rank` axes.
Ints MatrixTransposeOrder(int64_t rank);

}  // namespace netparity
