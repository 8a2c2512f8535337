#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

// The type in which statistics are computed. That only bounds their rounding, so we use the input's
// wide type.
DType StashType(const Site& site) {
  const DType stash = ToDType(site.attributes.Int("stash_type", 1));
  Require(IsFloat(stash), "cannot take statistics in {}", stash);
  return stash;
}

float Epsilon(const Site& site) { return site.attributes.Float("epsilon", 1e-5F); }

Values LowerBatchNormalization(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  if (site.opset < 9 && !site.attributes.Flag("spatial", true))
    FailUnsupported("spatial=0 is not supported");
  const float momentum = site.attributes.Float("momentum", 0.9F);
  Values in = {x.rank() == 1 ? b.Reshaped(x, {x.shape()[0], 1}) : x};
  for (size_t i = 1; i < 5; ++i) in.push_back(b.Converted(site.input(i), x.dtype()));
  const bool training =
      site.opset >= 14 ? site.attributes.Flag("training_mode") : site.output_count > 1;
  if (!training) return {b.Reshaped(b.Emit(BatchNorm{Epsilon(site)}, in), x.shape())};

  const Values results = b.EmitAll(BatchNormTraining{Epsilon(site)}, {in[0], in[1], in[2]});
  Values outputs = {b.Reshaped(results[0], x.shape())};
  for (const size_t i : {1, 2}) {
    RequireShape("each running statistic", in[i + 2].type(), in[1].shape());
    const Value average = SpellRunningAverage(b, in[i + 2], results[i], momentum);
    const DType dtype = site.element_type(i + 2);
    outputs.push_back(site.Typed(CastTo(site, average, x.dtype(), dtype), dtype, i));
  }
  return outputs;
}

Values LowerInstanceNormalization(const Site& site) {
  RequireRankAtLeast(site.input().type(), 2);
  return {site.b.Emit(GroupNorm{site.input().shape()[1], Epsilon(site)}, site.all_inputs())};
}

Values LowerGroupNormalization(const Site& site) {
  Builder& b = site.b;
  const GroupNorm norm = {site.attributes.RequiredInt("num_groups"), Epsilon(site)};
  StashType(site);
  Values in = site.all_inputs();
  RequireRankAtLeast(in[0].type(), 2);
  const int64_t channels = in[0].shape()[1];
  for (size_t i = 1; i < in.size() && site.opset < 21;
       ++i) {  // Then there was a value for each group.
    RequireShape("each per-group input", in[i].type(), {norm.groups});
    const Shape spread = {norm.groups, channels / std::max<int64_t>(norm.groups, 1)};
    in[i] = b.Reshaped(b.Expanded(b.Reshaped(in[i], {norm.groups, 1}), spread), {channels});
  }
  return {b.Emit(norm, in)};
}

Values LowerLayerNormalization(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const int64_t axis = site.Axis(-1, x.rank());
  const float epsilon = Epsilon(site);
  const DType stash = StashType(site);
  const Shape normalized(x.shape().begin() + axis, x.shape().end());
  const Value rows = FlattenFrom(b, x, axis);
  const auto as_row = [&](Value parameter) {
    return FlattenFrom(b, b.Expanded(parameter, normalized), 0);
  };
  const auto normalize = [&](Value scale, Value bias) {
    return b.Reshaped(b.Emit(LayerNorm{epsilon}, {rows, as_row(scale), as_row(bias)}), x.shape());
  };
  const Value scale = site.input(1);
  const Value bias = site.optional_input(2).value_or(b.ScalarLike(x, 0));
  // The parameters may also vary along the axes that are not normalised.
  const bool is_per_row = std::max(scale.rank(), bias.rank()) <= std::ssize(normalized);
  Values outputs = {
      is_per_row ? normalize(scale, bias)
                 : b.Add(b.Mul(normalize(b.ScalarLike(x, 1), b.ScalarLike(x, 0)), scale), bias)};
  RequireShape("the result", outputs[0].type(), x.shape());
  if (site.output_count == 1) return outputs;

  Ints axes = Iota(x.rank());
  axes.erase(axes.begin(), axes.begin() + axis);
  const Value mean = b.Emit(Reduce{ReduceKind::kMean, axes}, {x});
  const Value centred = b.Sub(x, mean);
  const Value variance = b.Emit(Reduce{ReduceKind::kMean, axes}, {b.Mul(centred, centred)});
  for (const Value statistic : {mean, SpellInverseDeviation(b, variance, epsilon)})
    outputs.push_back(site.Typed(CastTo(site, statistic, x.dtype(), stash), stash, outputs.size()));
  return outputs;
}

Values LowerLrn(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const Lrn lrn = {site.attributes.RequiredInt("size"), site.attributes.Float("alpha", 1e-4F),
                   site.attributes.Float("beta", 0.75F), site.attributes.Float("bias", 1)};
  if (lrn.size % 2 == 1) return {b.Emit(lrn, {x})};
  // Libraries disagree about even windows, so it is spelled out.
  InferTypes(lrn, {&x.type(), 1});
  return {
      b.Mul(x, b.Apply(BinaryKind::kPow, SpellLrnScale(b, x, lrn), b.ScalarLike(x, -lrn.beta)))};
}

template <bool kLog>
Values LowerSoftmax(const Site& site) {
  const Value x = site.input();
  if (site.opset < 13) return {SpellFlattenedSoftmax(site.b, x, {site.Axis(1, x.rank()), kLog})};
  return {site.b.Emit(Softmax{site.Axis(-1, x.rank()), kLog}, {x})};
}

Values LowerRmsNormalization(const Site& site) {
  StashType(site);
  return {RmsNormalized(site.b, site.input(0), site.input(1), site.attributes.Int("axis", -1),
                        Epsilon(site))};
}

// A line of zeros stays as it is.
Values LowerLpNormalization(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const int64_t axis = site.Axis(-1, x.rank());
  const int64_t p = site.attributes.Int("p", 2);
  Require(p == 1 || p == 2, "p must be 1 or 2, got {}", p);
  const Value sum =
      Along(b, ReduceKind::kSum, p == 1 ? b.Apply(UnaryKind::kAbs, x) : b.Mul(x, x), axis);
  const Value norm = p == 1 ? sum : b.Apply(UnaryKind::kSqrt, sum);
  return {b.Div(x, Where(b, Differ(b, norm, b.ScalarLike(norm, 0)), norm, 1))};
}

Values LowerMeanVarianceNormalization(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  Reduce mean = {ReduceKind::kMean,
                 ResolveAxes(site.attributes.IntList("axes").value_or(Ints{0, 2, 3}), x.rank())};
  std::ranges::sort(mean.axes);
  const Value centred = b.Sub(x, b.Emit(mean, {x}));
  return {b.Div(
      centred, Plus(b, b.Apply(UnaryKind::kSqrt, b.Emit(mean, {b.Mul(centred, centred)})), 1e-9F))};
}

}  // namespace

std::span<const Operator> NormalizationOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"BatchNormalization", 5, LowerBatchNormalization},
      {"GroupNormalization", 3, LowerGroupNormalization},
      {"InstanceNormalization", 3, LowerInstanceNormalization},
      {"LRN", 1, LowerLrn},
      {"LayerNormalization", 3, LowerLayerNormalization},
      {"LogSoftmax", 1, LowerSoftmax<true>},
      {"LpNormalization", 1, LowerLpNormalization},
      {"MeanVarianceNormalization", 1, LowerMeanVarianceNormalization},
      {"RMSNormalization", 2, LowerRmsNormalization, 1},
      {"SimplifiedLayerNormalization", 2, LowerRmsNormalization, 1},
      {"Softmax", 1, LowerSoftmax<false>},
  });
  return kOperators;
}

}  // namespace netparity::onnx
