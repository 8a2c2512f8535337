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
  bool operator==(const Linear&) const = default;
};

// (a [..., m, k], b [..., k, n], post-op operands...) -> [..., m, n]. The leading axes broadcast.
struct MatMul {
  static constexpr std::string_view kName = "MatMul";
  PostOps post_ops;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const MatMul&) const = default;
};

}  // namespace netparity
