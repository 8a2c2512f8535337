#include "check/candidates/ties.h"

#include <algorithm>
#include <cmath>

#include "kernels/libtorch/evaluate.h"

namespace netparity {

bool Ties::Rounds(const Node& node, const Tensors& operands) {
  // A cast of whole numbers only changes their type.
  if (node.Is<Cast>() && IsFloat(node.input(0).dtype()) && node.As<Cast>().to == DType::kI32)
    return EvaluateOp(Unary{UnaryKind::kFloor}, {operands[0]}, Precision::kFloat64)[0] !=
           operands[0].ConvertedTo(DType::kF64);
  return node.Is<Quantize>() ||
         (node.Is<Unary>() && node.As<Unary>().traits().form == UnaryTraits::Form::kSteps);
}

void Ties::Note(const Node& node, const Tensors& operands, double error) {
  const auto pushed = [&](double by) {
    Tensors moved = operands;
    moved[0] = EvaluateOp(Binary{BinaryKind::kAdd}, {operands[0], Tensor::Of({}, {by})},
                          Precision::kFloat64)[0];
    return EvaluateOp(node.op(), moved, Precision::kFloat64)[0];
  };
  const Tensor differ =
      EvaluateOp(Compare{CompareKind::kNotEqual}, {pushed(-error), pushed(error)})[0];
  is_tie_.assign(differ.values<bool>().begin(), differ.values<bool>().end());
}

bool Ties::MayExplain(const Tensor& got) const {
  return got.dtype() == DType::kI32 && got.size() == std::ssize(is_tie_) &&
         std::ranges::count(is_tie_, true) > 0;
}

bool Ties::Explain(const Tensor& got, const Tensor& expected) const {
  for (size_t i = 0; i < is_tie_.size(); ++i) {
    const int64_t difference = int64_t{got.values<int32_t>()[i]} - expected.values<int32_t>()[i];
    if (std::abs(difference) > (is_tie_[i] ? 1 : 0)) return false;
  }
  return true;
}

}  // namespace netparity
