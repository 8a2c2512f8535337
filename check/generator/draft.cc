#include "check/generator/draft.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "check/data/inputs.h"
#include "check/numerics/compare.h"
#include "kernels/libtorch/evaluate_op.h"

namespace netparity {

Values Draft::EmitAll(Op op, Values inputs) {
  constexpr double kLargest = 50;
  constexpr int64_t kMostElements = 40000;
  Values results = Builder::EmitAll(std::move(op), std::move(inputs));
  const Node& node = results[0].producer();
  Tensors operands;
  for (const Value input : node.inputs()) operands.push_back(tensors_.at(input.id()));
  const Tensors values =
      node.Is<Constant>() ? Tensors{node.As<Constant>().value} : EvaluateOp(node.op(), operands);
  for (const Value result : results) {
    const Tensor& value = tensors_[result.id()] = values[result.index()];
    const bool is_sane = value.size() <= kMostElements && LargestValue(value) <= kLargest &&
                         (non_finite_ || AllFinite(value));
    if (node.is_computed() && result.dtype() == DType::kF32 && is_sane) usable_.push_back(result);
  }
  return results;
}

Tensor Draft::RandomValues(const Shape& shape, double low, double high) const {
  Tensor tensor = RandomTensor({DType::kF32, shape}, {low, high}, choices_->seed());
  if (non_finite_ && tensor.size() > 0 && OneIn(4))
    tensor.mutable_values<float>()[Pick(0, tensor.size() - 1)] =
        PickOf<float>({NAN, INFINITY, -INFINITY});
  return tensor;
}

Value Draft::Given(Tensor tensor) {
  const Value input = graph().AddInput("x" + std::to_string(result_->inputs.size()), tensor.type());
  result_->inputs[input.name()] = tensors_[input.id()] = std::move(tensor);
  return input;
}

Value Draft::NewInput(const Shape& shape, double low, double high) {
  return usable_.emplace_back(Given(RandomValues(shape, low, high)));
}

Value Draft::NewConstant(const Shape& shape, double low, double high) {
  return Literal(RandomValues(shape, low, high));
}

Value Draft::Parameter(const Shape& shape, double low, double high) {
  const auto key = std::tuple(shape, low, high);
  if (parameters_.contains(key) && OneIn(2)) return parameters_.at(key);
  Value parameter =
      OneIn(16) ? Given(RandomValues(shape, low, high)) : NewConstant(shape, low, high);
  // Arithmetic on constants, with a result that float32 holds or does not.
  if (OneIn(12)) parameter = Mul(parameter, ScalarLike(parameter, PickOf({0.5, 0.7})));
  parameters_.insert_or_assign(key, parameter);
  return parameter;
}

Value Draft::Scalar(double value) {
  return Filled({DType::kF32, Shape(OneIn(12) ? Pick(1, 5) : 0, 1)}, value);
}

Value Draft::Any() const {
  return usable_[usable_.size() - 1 - (OneIn(3) ? Pick(0, std::ssize(usable_) - 1) : 0)];
}

Value Draft::Like(const Shape& shape) {
  Values alike;
  std::ranges::copy_if(usable_, std::back_inserter(alike),
                       [&](Value value) { return value.shape() == shape; });
  if (alike.empty() || OneIn(6)) return OneIn(3) ? NewConstant(shape, -2, 2) : NewInput(shape);
  return alike[Pick(0, std::ssize(alike) - 1)];
}

Unary PickActivation(Draft& d) {
  if (!d.OneIn(2)) return {UnaryKind::kRelu};
  return {static_cast<UnaryKind>(d.Pick(0, static_cast<int64_t>(UnaryKind::kSoftplus))),
          d.PickOf({0.2F, 0.0F, -0.5F}), d.PickOf({0.5F, 6.0F})};
}

}  // namespace netparity
