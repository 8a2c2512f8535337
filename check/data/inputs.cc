#include "check/data/inputs.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "graph/analysis/cost.h"
#include "graph/error.h"
#include "graph/support/random.h"

namespace netparity {
namespace {

// The smallest dimension that the input's values index, unchanged but for moves and casts.
std::optional<int64_t> IndexLimit(Value input) {
  std::optional<int64_t> limit;
  std::unordered_set<const Node*> seen;
  for (Values pending = {input}; !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    for (const Node* reader : value.readers()) {
      const Op& op = reader->op();
      if (IsOneOf<Gather, GatherElements, GatherNd>(op) && reader->input(1) == value) {
        limit = std::min(limit.value_or(INT64_MAX), std::ranges::min(IndexedExtents(*reader)));
      } else if ((IsDataMovement(op) || IsOneOf<Cast, Confine, Select>(op)) &&
                 reader->output().dtype() != DType::kBool && seen.insert(reader).second) {
        pending.push_back(reader->output());
      }
    }
  }
  return limit;
}

ValueRange DefaultRange(Value input) {
  const std::optional<int64_t> limit =
      input.dtype() == DType::kBool ? std::nullopt : IndexLimit(input);
  if (limit) return {0, static_cast<double>(std::max<int64_t>(*limit - 1, 0))};
  return IsFloat(input.dtype()) ? ValueRange{-2, 2} : ValueRange{0, 1};
}

void RequireFits(ValueRange range, DType dtype) {
  // The width of a range must be finite, and above 2^53 a double skips integers.
  const long double limit = IsFloat(dtype) ? 8e307 : 0x1p53;
  const auto largest = static_cast<double>(std::min(TraitsOf(dtype).highest, limit));
  const double least = dtype == DType::kBool ? 0 : -largest;
  const bool holds_a_value =
      IsFloat(dtype) ? range.low <= range.high : std::ceil(range.low) <= std::floor(range.high);
  Require(holds_a_value && least <= range.low && range.high <= largest,
          "[{}, {}] is no range of {} values", range.low, range.high, dtype);
}

}  // namespace

Ints IndexedExtents(const Node& gather) {
  const Shape& x = gather.input(0).shape();
  if (gather.Is<Gather>()) return {x[gather.As<Gather>().axis]};
  if (gather.Is<GatherElements>()) return {x[gather.As<GatherElements>().axis]};
  const auto first = x.begin() + gather.As<GatherNd>().batch_axes;
  return {first, first + gather.input(1).shape().back()};
}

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
    inputs.emplace(
        input.name(), WithContext("the input " + input.name(), [&] {
          if (chosen != options.ranges.end()) RequireFits(chosen->second, input.dtype());
          if (std::optional<Tensor> drawn = options.draw ? options.draw(input, seed) : std::nullopt)
            return *std::move(drawn);
          return RandomTensor(input.type(),
                              chosen != options.ranges.end() ? chosen->second : DefaultRange(input),
                              seed);
        }));
  }
  return inputs;
}

}  // namespace netparity
