// ONNX's own operators for attention.

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/heads.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

Value HeadsOf(const Site& site, size_t index, std::string_view count) {
  const Value x = site.input(index);
  site.attributes.HaveNoEffect({count});
  return x.rank() == 3 ? SplitHeads(site.b, x, site.attributes.RequiredInt(count)) : x;
}

// None if nothing is masked.
std::optional<Value> AttentionBias(const Site& site, Value scores, int64_t past) {
  Builder& b = site.b;
  const int64_t keys = scores.shape()[3];
  std::optional<Value> bias;
  const auto add = [&](Value term) {
    term = term.dtype() == DType::kBool ? MaskBias(b, term, scores.dtype(), -INFINITY)
                                        : b.Converted(term, scores.dtype());
    bias = bias ? b.Add(*bias, term) : term;
  };
  if (const std::optional<Value> mask = site.optional_input(3)) {
    RequireRankAtLeast(mask->type(), 1);
    // One that is too short hides the rest.
    add(*mask);
    bias = PaddedAlong(b, *bias, mask->rank() - 1, 0, keys - mask->shape().back(), -INFINITY);
  }
  if (site.attributes.Flag("is_causal")) add(CausalMask(b, scores.shape()[2], keys, past));
  if (const std::optional<Value> lengths = site.optional_input(6))
    add(Less(b, Positions(b, keys), b.AlongAxis(*lengths, 0, 4)));
  return bias;
}

Values LowerAttention(const Site& site) {
  Builder& b = site.b;
  const Value queries = HeadsOf(site, 0, "q_num_heads");
  const auto with_past = [&](size_t index) {
    const Value latest = HeadsOf(site, index, "kv_num_heads");
    return site.optional_input(index + 3) ? Joined(b, {site.input(index + 3), latest}, 2) : latest;
  };
  const Value keys = with_past(1);
  const Value values = with_past(2);
  site.attributes.HaveNoEffect({"softmax_precision"});  // It only bounds the rounding.
  const float scale = site.attributes.Float("scale", 0);
  const Value scores = Scores(b, queries, keys, scale, site.attributes.Float("softcap", 0));
  const std::optional<Value> bias =
      AttentionBias(site, scores, site.optional_input(4) ? site.input(4).shape()[2] : 0);
  const Value biased = bias ? b.Add(scores, *bias) : scores;
  RequireShape("the masked scores", biased.type(), scores.shape());
  const Value weights = b.Emit(Softmax{3}, {biased});
  // A query that may see no key gives zeros, as does padding at the start of a text.
  const auto unless_blind = [&](Value x) {
    if (!site.optional_input(3) && !site.optional_input(6)) return x;
    const Value most = b.Emit(Reduce{ReduceKind::kMax, {bias.value().rank() - 1}}, {bias.value()});
    return Where(b, Is(b, most, -INFINITY), b.ScalarLike(x, 0), x);
  };
  const Value y = unless_blind(WeightedValues(b, weights, values));
  const int64_t shown = site.attributes.Int("qk_matmul_output_mode", 0);
  Require(0 <= shown && shown <= 3, "there is no qk_matmul_output_mode {}", shown);
  return {site.input().rank() == 3 ? MergeHeads(b, y) : y, keys, values,
          shown == 3 ? unless_blind(weights) : Values{scores, scores, biased}[shown]};
}

Values LowerFlexAttention(const Site& site) {
  const auto modified = [&](const std::string& name, Value x) {
    const ::onnx::GraphProto* body = site.attributes.Body(name);
    if (body == nullptr) return x;
    const Data results = site.host.Call(*body, {Datum::Of(x)}, "/" + name);
    Require(results.size() == 1, "{} must have one output", name);
    RequireShape(name, results[0].AsTensor().type(), x.shape());
    return results[0].AsTensor();
  };
  const DType precision = WideType(TypeAttribute(site, "softmax_precision", site.element_type()));
  const Value scores = site.b.Converted(
      Scores(site.b, site.input(0), site.input(1), site.attributes.Float("scale", 0)), precision);
  const Value weights =
      modified("prob_mod", site.b.Emit(Softmax{3}, {modified("score_mod", scores)}));
  return {WeightedValues(site.b, weights, site.input(2))};
}

Values LowerLinearAttention(const Site& site) {
  Builder& b = site.b;
  Attributes& attributes = site.attributes;
  const int64_t heads = attributes.RequiredInt("kv_num_heads");
  const Value queries = SplitHeads(b, site.input(0), attributes.RequiredInt("q_num_heads"));
  const Value keys = SplitHeads(b, site.input(1), heads);
  const Value values = SplitHeads(b, site.input(2), heads);
  const std::string rule =
      attributes.Choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
  attributes.HaveNoEffect({"chunk_size"});
  std::optional<Value> decays;
  std::optional<Value> rates;
  if (rule.starts_with("gated"))
    decays = b.Apply(UnaryKind::kExp, SplitHeads(b, site.input(4), heads));
  if (rule.ends_with("delta"))
    rates =
        SplitHeads(b, site.input(5),
                   site.input(5).shape() == Shape{keys.shape()[0], keys.shape()[2], 1} ? 1 : heads);

  const Shape shape = {keys.shape()[0], heads, keys.shape()[3], values.shape()[3]};
  Value state = site.optional_input(3) ? b.Converted(site.input(3), keys.dtype())
                                       : b.Filled({keys.dtype(), shape}, 0);
  RequireShape("past_state", state.type(), shape);
  Values steps = {b.Filled({keys.dtype(), {shape[0], queries.shape()[1], 0, shape[3]}}, 0)};
  for (int64_t t = 0; t < queries.shape()[2]; ++t) {
    const auto row = [&](Value x) { return b.Sliced(x, 2, t, 1); };
    const auto column = [&](Value x) { return b.Transposed(row(x), {0, 1, 3, 2}); };
    if (decays) state = b.Mul(state, column(*decays));
    const Value news =
        rates ? b.Mul(row(*rates), b.Sub(row(values), b.Emit(MatMul{}, {row(keys), state})))
              : row(values);
    state = b.Add(state, b.Mul(column(keys), news));
    steps.push_back(WeightedValues(b, row(queries), state));
  }
  const float scale = attributes.Float("scale", 0);
  const Value y = Times(b, MergeHeads(b, Joined(b, steps, 2)),
                        scale != 0 ? scale : 1 / std::sqrt(static_cast<double>(shape[2])));
  const DType state_type = site.element_type(site.optional_input(3) ? 3 : 0);
  return {y, site.Typed(CastTo(site, state, state.dtype(), state_type), state_type, 1)};
}

Values LowerRotaryEmbedding(const Site& site) {
  Builder& b = site.b;
  const Value x = HeadsOf(site, 0, "num_heads");
  RequireRankAtLeast(x.type(), 4);
  const int64_t turned = site.attributes.Int("rotary_embedding_dim", 0);
  const auto angles = [&](size_t index) {
    const Value table = site.optional_input(3)
                            ? b.Emit(Gather{0}, {site.input(index), site.input(3)})
                            : site.input(index);
    return b.Sliced(table, 2, 0, (turned > 0 ? turned : x.shape()[3]) / 2);
  };
  if (site.optional_input(3))
    RequireShape("position_ids", site.input(3).type(), {x.shape()[0], x.shape()[2]});
  const Value y = Rotated(b, x, angles(1), angles(2), site.attributes.Flag("interleaved"));
  return {site.input().rank() == 3 ? MergeHeads(b, y) : y};
}

}  // namespace

std::span<const Operator> AttentionOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Attention", 7, LowerAttention},
      {"LinearAttention", 6, LowerLinearAttention},
      {"RotaryEmbedding", 4, LowerRotaryEmbedding},
      {"ai.onnx.preview.FlexAttention", 3, LowerFlexAttention},
  });
  return kOperators;
}

}  // namespace netparity::onnx
