#include "check/generator/generator.h"

#include <cstdint>
#include <optional>
#include <ranges>

#include "check/data/inputs.h"
#include "check/generator/draft.h"
#include "check/numerics/compare.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

Shape PickShape(Draft& d) {
  // Large enough for the Winograd kernel.
  if (d.OneIn(40)) return {1, 32, 13, 14};
  const auto extent = d.PickOf<int64_t>({4, 3, 5, 8});
  Shape shape(d.PickOf({4, 4, 4, 2, 3}), extent);
  shape[0] = d.OneIn(40) ? 0 : d.PickOf<int64_t>({1, 2, extent});
  if (d.OneIn(3)) shape[d.Pick(1, std::ssize(shape) - 1)] = d.PickOf<int64_t>({1, 7, 17});
  return shape;
}

// The last value that is finite, does not vanish, and moves with the inputs, as far as one other
// set of them shows. Outputs come first.
std::optional<Value> LastLiveValue(const GeneratedGraph& generated, Values values) {
  constexpr double kLeastChange = 1e-2;
  NamedTensors moved;
  for (const auto& [name, input] : generated.inputs) {
    const Tensor factors = RandomTensor({DType::kF32, input.shape()}, {0.5, 1.5}, moved.size());
    moved[name] =
        IsFloat(input.dtype()) ? EvaluateOp(Binary{BinaryKind::kMul}, {input, factors})[0] : input;
  }
  const NamedTensors first = EvaluateAllValues(generated.graph, generated.inputs);
  const NamedTensors second = EvaluateAllValues(generated.graph, moved);
  for (const GraphOutput& output : generated.graph.outputs()) values.push_back(output.value);
  for (const Value value : std::views::reverse(values)) {
    if (value.producer().is_computed() && AllFinite(first.at(value.name())) &&
        LargestDifference(first.at(value.name()), second.at(value.name())) > kLeastChange)
      return value;
  }
  return std::nullopt;
}

}  // namespace

Choices RandomChoices(Random& random) {
  return {[&](int64_t least, int64_t most) {
            return least + static_cast<int64_t>(random.Word() % (most - least + 1));
          },
          [&] { return random.Word(); }};
}

GeneratedGraph GenerateGraph(const Choices& choices) {
  GeneratedGraph result;
  Draft d(result, choices);
  if (d.OneIn(16)) d.AllowNonFinite();
  Values ends = {d.NewInput(PickShape(d))};
  for (int64_t motifs = d.Pick(1, 6); motifs > 0; --motifs) {
    try {
      const Motif motif = d.PickOf<Motif>({LayerMotif, LayerMotif, PlumbingMotif, PlumbingMotif,
                                           FormulaMotif, ChoiceMotif, LayerMotif, FormulaMotif,
                                           PlumbingMotif, QuantizedMotif, DecoderMotif});
      ends.push_back((d.OneIn(30) ? ImageMotif : motif)(d, d.Any()));
    } catch (const Error& error) {
      // A kernel larger than its image, say. What the motif did add is dead code, which is welcome.
      if (error.kind() != ErrorKind::kBadInput) throw;
    }
  }
  const auto add_output = [&](Value value) { result.graph.AddOutput("y_" + value.name(), value); };
  add_output(ends.back());
  for (const Value end : ends) {
    if (end.use_count() == 0 && !d.OneIn(4)) add_output(end);
  }
  // Inner values that are outputs too.
  for (int64_t more = d.PickOf({0, 0, 1, 2}); more > 0; --more)
    add_output(d.usable()[d.Pick(0, std::ssize(d.usable()) - 1)]);
  // Outputs that are all empty, NaN or constant could show no fault. They stay, beside one that
  // can.
  const std::optional<Value> live = LastLiveValue(result, d.usable());
  add_output(
      live ? *live
           : d.Apply(UnaryKind::kTanh, d.Given(RandomTensor({DType::kF32, {4}}, {-2, 2}, 0))));
  return result;
}

}  // namespace netparity
