#include "check/questions/neighbours.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

#include "check/numerics/compare.h"
#include "check/numerics/rounding.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

Tensor Shuffled(const Tensor& tensor, Random& random) {
  Tensor shuffled = tensor.Clone();
  DispatchDType(tensor.dtype(), [&]<typename T> {
    const std::span values = shuffled.mutable_values<T>();
    for (size_t left = values.size(); left > 1; --left)
      std::swap(values[left - 1], values[random.Word() % left]);
  });
  return shuffled;
}

bool IsUniform(const Tensor& tensor) {
  return DispatchDType(tensor.dtype(), [&]<typename T> {
    const std::span values = tensor.values<T>();
    return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
  });
}

}  // namespace

NamedTensors OutputsNearby(const Graph& model, const NamedTensors& inputs, double share,
                           Random& random) {
  // A zero is often a mask, and stays. But so would an example that is nothing but zeros.
  const bool is_blank = std::ranges::all_of(
      std::views::values(inputs), [](const Tensor& input) { return LargestValue(input) == 0; });
  NamedTensors moved;
  // By value: whether it comes from the inputs that are no floats, through no float.
  std::vector<bool> is_whole(model.value_id_limit());
  for (const Value input : model.inputs()) {
    moved.emplace(input.name(),
                  Jittered(inputs.at(input.name()), share, is_blank ? share : 0, random));
    is_whole[input.id()] = !IsFloat(input.dtype());
  }
  return EvaluateWith(
      model, moved, Precision::kFloat64, [&](const Node& node, const Tensors& operands) {
        Tensors results = EvaluateOp(node.op(), operands, Precision::kFloat64);
        const auto is_unmoved = [&](Value x) { return x.is_constant() || is_whole[x.id()]; };
        if (!std::ranges::all_of(node.inputs(), is_unmoved)) return results;
        for (const Value value : node.outputs()) {
          is_whole[value.id()] = !IsFloat(value.dtype());
          results[value.index()] = Jittered(results[value.index()], share, 0, random);
        }
        return results;
      });
}

NamedTensors InputsAlike(const Graph& model, const NamedTensors& inputs, InputOptions options,
                         int draw, Random& random) {
  options.given.clear();
  for (const auto& [name, input] : inputs) {
    if (draw % 2 == 1 || (IsFloat(input.dtype()) && !IsUniform(input)))
      options.given.emplace(name, Jittered(Shuffled(input, random), 0.5, 0, random));
  }
  return MakeInputs(model, options, draw);
}

}  // namespace netparity
