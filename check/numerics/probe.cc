#include "check/numerics/probe.h"

#include <cmath>

#include "check/numerics/compare.h"
#include "kernels/libtorch/evaluate_op.h"

namespace netparity {

bool NormalizesByData(const Node& node) {
  return IsOneOf<LayerNorm, RmsNorm, GroupNorm, BatchNormTraining>(node.op());
}

Tensor Quietened(const Tensor& tensor) {
  constexpr double kSpread = 0.03;
  if (LargestValue(tensor) == 0 || !AllFinite(tensor)) return tensor;
  const Tensor wide = tensor.ConvertedTo(DType::kF64);
  double squares = 0;
  for (const double value : wide.values<double>()) squares += value * value;
  const double factor = kSpread / std::sqrt(squares / static_cast<double>(tensor.size()));
  return EvaluateOp(Binary{BinaryKind::kMul}, {wide, Tensor::Of({}, {factor})})[0].ConvertedTo(
      tensor.dtype());
}

}  // namespace netparity
