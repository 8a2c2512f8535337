#include "check/inputs.h"

#include <algorithm>
#include <cmath>

#include "graph/error.h"
#include "graph/random.h"

namespace netparity {
namespace {

ValueRange DefaultRange(Value input) {
  return IsFloat(input.dtype()) ? ValueRange{-2, 2} : ValueRange{0, 1};
}

void RequireFits(ValueRange range, DType dtype) {
  // In the order of DType. Above 2^53 a double skips integers.
  constexpr std::array kLargest = {3.4e38, 8e307, 0x1p31 - 1, 0x1p53, 1.0};
  const double largest = kLargest.at(static_cast<size_t>(dtype));
  const double least = dtype == DType::kBool ? 0 : -largest;
  const bool holds_a_value =
      IsFloat(dtype) ? range.low <= range.high : std::ceil(range.low) <= std::floor(range.high);
  Require(holds_a_value && least <= range.low && range.high <= largest,
          "[{}, {}] is no range of {} values", range.low, range.high, dtype);
}

}  // namespace

Tensor RandomTensor(const TensorType& type, ValueRange range, uint64_t seed) {
  RequireFits(range, type.dtype);
  Random random(seed);
  Tensor tensor(type);
  DispatchDType(type.dtype, [&]<typename T> {
    for (T& value : tensor.mutable_values<T>()) {
      if constexpr (std::is_floating_point_v<T>) {
        value = static_cast<T>(random.Uniform(range.low, range.high));
      } else {
        const double last = std::floor(range.high);
        value = static_cast<T>(
            std::min(std::floor(random.Uniform(std::ceil(range.low), last + 1)), last));
      }
    }
  });
  return tensor;
}

NamedTensors MakeInputs(const Graph& graph, const InputOptions& options, uint64_t draw) {
  for (const auto& [name, range] : options.ranges) {
    Require(std::ranges::find(graph.inputs(), name, &Value::name) != graph.inputs().end(),
            "a range is given for {}, which is not an input", name);
  }
  Random seeds(options.seed, draw);
  NamedTensors inputs = options.given;
  for (const Value input : graph.inputs()) {
    const uint64_t seed = seeds.Word();
    if (inputs.contains(input.name())) continue;
    const auto chosen = options.ranges.find(input.name());
    const ValueRange range = chosen != options.ranges.end() ? chosen->second : DefaultRange(input);
    inputs.emplace(input.name(), WithContext("the input " + input.name(), [&] {
                     return RandomTensor(input.type(), range, seed);
                   }));
  }
  return inputs;
}

}  // namespace netparity
