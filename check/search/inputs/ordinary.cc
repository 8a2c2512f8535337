#include "check/search/inputs/ordinary.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "check/search/inputs/draws.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::search {
namespace {

bool MindsSign(const Node& node) {
  using enum BinaryKind;
  const Op& op = node.op();
  if (node.Is<BatchNorm>()) return !node.input(4).is_constant();
  if (node.Is<Unary>()) return std::isfinite(node.As<Unary>().traits().least);
  return op == Op(Binary{kDiv}) || op == Op(Binary{kMod}) || op == Op(Binary{kFmod}) ||
         op == Op(Binary{kPow});
}

}  // namespace

std::optional<NamedTensors> OutputsOn(const Graph& model, const NamedTensors& inputs) {
  try {
    return Evaluate(model, inputs);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool AreFinite(const std::optional<NamedTensors>& outputs) {
  return outputs && std::ranges::all_of(std::views::values(*outputs),
                                        [](const Tensor& output) { return AllFinite(output); });
}

int ChooseOrdinaryKind(const Graph& model, const InputOptions& inputs, const Domains& domains) {
  if (domains.empty() || std::ranges::none_of(model.nodes(), MindsSign)) return kOrdinaryKind;
  const auto outputs_on = [&](int kind, uint64_t draw) {
    return OutputsOn(model, MakeInputs(model, Drawing(inputs, domains, kind), draw));
  };
  // A few small values may all be fine by chance, and the check draws many more.
  constexpr int64_t kFewValues = 32;
  const bool has_few = std::ranges::any_of(
      model.inputs(), [](Value input) { return input.type().element_count() < kFewValues; });
  const uint64_t draws = has_few && model.nodes().size() < 100 ? 16 : 1;
  for (uint64_t draw = 0; draw < draws; ++draw) {
    const std::optional<NamedTensors> plain = outputs_on(kOrdinaryKind, draw);
    if (AreFinite(plain)) continue;
    const std::optional<NamedTensors> positive = outputs_on(kPositiveKind, draw);
    return AreFinite(positive) || (positive && !plain) ? kPositiveKind : kOrdinaryKind;
  }
  return kOrdinaryKind;
}

}  // namespace netparity::search
