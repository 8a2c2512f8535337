// d / sqrt(mean(d * d) + epsilon), where d = x - mean(x) => LayerNorm(x, ones, zeros).
// FoldScaleShift then takes in the gain and the bias.

#include <optional>

#include "rewrite/recognize/norms.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

Outcome RecognizeLayerNorm(const Node& root) {
  const std::optional<Normalized> normalized = AsNormalized(root.output());
  if (!normalized || !Is(normalized->x, BinaryKind::kSub)) return NoMatch();
  const Node& centred = normalized->x.producer();
  const Value x = centred.input(0);
  const Node& mean = centred.input(1).producer();
  if (!IsMean(mean.output()) || mean.input(0) != x) return NoMatch();

  if (const std::optional<std::string> obstacle = normalized->Obstacle())
    return Declined(*obstacle);
  if (mean.As<Reduce>().axes != Ints{x.rank() - 1}) return Declined(kOverOtherAxes);
  const Nodes nodes = Merged({{&mean, &centred}, normalized->nodes});
  if (LeaksInnerValue(nodes)) return Declined("an inner value is used elsewhere");
  return Replace(nodes, [x, epsilon = static_cast<float>(normalized->epsilon)](Builder& b) {
    // The store knows a scalar by its value, so all plans share what is folded into these.
    const auto all = [&](double value) {
      return b.Expanded(b.ScalarLike(x, value), {x.shape().back()});
    };
    return b.Emit(LayerNorm{epsilon}, {x, all(1), all(0)});
  });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "RecognizeLayerNorm",
                  .description = "makes one node of a spelled-out layer norm",
                  .run = ApplyEverywhere(RecognizeLayerNorm)});

}  // namespace
}  // namespace netparity
