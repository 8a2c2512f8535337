// x / sqrt(mean(x * x) + epsilon) * gain => RmsNorm(x, gain). Without a gain, that is all ones.

#include "rewrite/recognize/norms.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

// If nothing else reads the value than a product with one factor for each element of a row.
std::optional<Value> GainOf(Value value) {
  if (value.use_count() != 1 || value.readers().empty() || value.rank() == 0) return std::nullopt;
  const Node& product = *value.readers()[0];
  if (!Is(product.output(), BinaryKind::kMul) || product.output().type() != value.type())
    return std::nullopt;
  const Value gain = product.input(product.input(0) == value ? 1 : 0);
  const int64_t length = value.shape().back();
  const bool suits = gain.rank() > 0 && gain.shape().back() == length &&
                     gain.type().element_count() == length && !gain.producer().is_computed();
  return suits ? std::optional(gain) : std::nullopt;
}

Outcome RecognizeRmsNorm(const Node& root) {
  std::optional<Normalized> normalized = AsNormalized(root.output());
  // Its turn comes with the product.
  if (normalized && GainOf(root.output())) return NoMatch();
  std::optional<Value> gain;
  for (size_t side = 0; side < 2 && !normalized && Is(root.output(), BinaryKind::kMul); ++side) {
    gain = GainOf(root.input(side));
    if (gain) normalized = AsNormalized(root.input(side));
  }
  if (!normalized) return NoMatch();
  if (const std::optional<std::string> obstacle = normalized->Obstacle())
    return Declined(*obstacle);
  const Nodes nodes = Merged({normalized->nodes, {&root}});
  if (LeaksInnerValue(nodes)) return Declined("an inner value is used elsewhere");
  return Replace(nodes, [gain, x = normalized->x, epsilon = normalized->epsilon](Builder& b) {
    const Shape row = {x.shape().back()};
    return b.Emit(RmsNorm{static_cast<float>(epsilon)},
                  {x, gain ? b.Reshaped(*gain, row) : b.Expanded(b.ScalarLike(x, 1), row)});
  });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "RecognizeRMSNorm",
                  .description = "makes one node of a spelled-out RMS norm and its gain",
                  .run = ApplyEverywhere(RecognizeRmsNorm)});

}  // namespace
}  // namespace netparity
