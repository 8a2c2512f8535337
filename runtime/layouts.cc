#include "runtime/layouts.h"

#include "kernels/libtorch/evaluate_op.h"

namespace netparity {
namespace {

bool IsRowMajor(const Tensor& tensor, const Layout& layout) {
  return layout.SameAs(Layout::RowMajor(tensor.type().rank()), tensor.shape());
}

}  // namespace

Tensor ToLayout(const Tensor& value, const Layout& layout) {
  if (IsRowMajor(value, layout)) return value;
  return EvaluateOp(Transpose{layout.order}, {value})[0].Reshaped(value.shape());
}

Tensor FromLayout(const Tensor& memory, const Layout& layout) {
  if (IsRowMajor(memory, layout)) return memory;
  return EvaluateOp(Transpose{InversePermutation(layout.order)},
                    {memory.Reshaped(Permuted(memory.shape(), layout.order))})[0];
}

}  // namespace netparity
