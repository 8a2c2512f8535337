// Fully connected layers, normalisations and activations.

#include <array>

#include "formats/caffe2/operators.h"
#include "formats/formulas.h"
#include "graph/error.h"
#include "graph/gradient_formulas.h"

namespace netparity::caffe2 {
namespace {

bool IsTest(const Site& site) {
  Require(site.args.Has("is_test"), "the argument is_test is missing");
  return site.args.Flag("is_test");
}

Values LowerFc(const Site& site) {
  const Value x = site.inputs[0];
  const Value w = site.inputs[1];
  const Value bias = site.inputs[2];
  const int64_t axis_w = ResolveAxis(site.args.Int("axis_w", 1), w.rank());
  const Shape matrix = {ElementCount(w.shape(), 0, axis_w),
                        ElementCount(w.shape(), axis_w, w.rank())};
  const Value rows = FlattenFrom(site.b, x, ResolveAxis(site.args.Int("axis", 1), x.rank()));
  return {site.b.Emit(
      Linear{.has_bias = true},
      {rows, site.b.Reshaped(w, matrix), site.b.Reshaped(bias, {bias.type().element_count()})})};
}

Values LowerFcGradient(const Site& site) {
  Builder& b = site.b;
  const Value x = site.inputs[0];
  const Value w = site.inputs[1];
  const Value rows = FlattenToMatrix(b, x, site.args.Int("axis", 1));
  const Value matrix = FlattenToMatrix(b, w, site.args.Int("axis_w", 1));
  const Value dy = b.Reshaped(site.inputs[2], {rows.shape()[0], matrix.shape()[0]});
  return {b.Reshaped(b.Emit(MatMul{.transpose_a = true}, {dy, rows}), w.shape()),
          SumToVector(b, dy, 1), b.Reshaped(b.Emit(MatMul{}, {dy, matrix}), x.shape())};
}

Values LowerReluGradient(const Site& site) {
  RequireShape("the gradient", site.inputs[1].type(), site.inputs[0].shape());
  return {site.b.Apply(BinaryKind::kGate, site.inputs[1], site.inputs[0])};
}

Values LowerSpatialBnGradient(const Site& site) {
  Builder& b = site.b;
  // The saved inverse deviation has the epsilon in it already.
  const Value inverse = site.inputs[4];
  const Value variance = b.Div(b.ScalarLike(inverse, 1), b.Mul(inverse, inverse));
  Values results = b.EmitAll(BatchNormGradient{0}, {ImageInput(site), site.inputs[1],
                                                    site.inputs[3], variance, ImageInput(site, 2)});
  results[0] = ImageOutput(site, results[0]);
  return results;
}

Values LowerSpatialBn(const Site& site) {
  Builder& b = site.b;
  const float epsilon = site.args.Float("epsilon", 1e-5F);
  Values in = site.inputs;
  in[0] = ImageInput(site);
  if (IsTest(site)) {
    Require(site.output_names.size() == 1, "has one output when is_test is 1");
    return {ImageOutput(site, b.Emit(BatchNorm{epsilon}, in))};
  }
  Require(site.output_names.size() == 5, "has five outputs when is_test is 0");
  Require(
      site.output_names[1] == site.input_names[3] && site.output_names[2] == site.input_names[4],
      "must update its running mean and variance in place");
  const Values results = b.EmitAll(BatchNormTraining{epsilon}, {in[0], in[1], in[2]});
  RequireShape("the running mean", in[3].type(), in[1].shape());
  RequireShape("the running variance", in[4].type(), in[1].shape());
  const int64_t samples = in[0].type().element_count() / in[0].shape()[1];
  const double unbias =
      samples > 1 ? static_cast<double>(samples) / static_cast<double>(samples - 1) : 1;
  const float momentum = site.args.Float("momentum", 0.9F);
  return {ImageOutput(site, results[0]), SpellRunningAverage(b, in[3], results[1], momentum),
          SpellRunningAverage(b, in[4], results[2], momentum, unbias), results[1],
          SpellInverseDeviation(b, results[2], epsilon)};
}

Values LowerLrn(const Site& site) {
  const Lrn lrn{.size = site.args.Int("size", 0),
                .alpha = site.args.Float("alpha", 0),
                .beta = site.args.Float("beta", 0),
                .bias = site.args.Float("bias", 1)};
  Require(lrn.size % 2 == 1, "the size must be odd, got {}", lrn.size);
  const Value x = ImageInput(site);
  Values results = {ImageOutput(site, site.b.Emit(lrn, {x}))};
  if (site.output_names.size() == 2) {
    results.push_back(ImageOutput(site, SpellLrnScale(site.b, x, lrn)));
  }
  return results;
}

Values LowerAffineChannel(const Site& site) {
  const Value x = ImageInput(site);
  RequireRankAtLeast(x.type(), 2);
  const auto per_channel = [&](Value vector) {
    RequireShape("each per-channel input", vector.type(), {x.shape()[1]});
    return site.b.AlongAxis(vector, 1, x.rank());
  };
  const Value scaled = site.b.Mul(x, per_channel(site.inputs[1]));
  return {ImageOutput(site, site.b.Add(scaled, per_channel(site.inputs[2])))};
}

Values LowerDropout(const Site& site) {
  if (IsTest(site)) return {site.inputs[0]};
  const Dropout dropout{.ratio = site.args.Float("ratio", 0.5F), .stream = site.seed};
  return site.b.EmitAll(dropout, {site.inputs[0], site.dropout_seed()});
}

Values LowerSoftmax(const Site& site) {
  const Value x = site.inputs[0];
  return {SpellFlattenedSoftmax(site.b, x, {ResolveAxis(site.args.Int("axis", 1), x.rank())})};
}

template <UnaryKind kKind>
Values LowerUnary(const Site& site) {
  return {site.b.Apply(kKind, site.inputs[0])};
}

Values LowerLeakyRelu(const Site& site) {
  return {site.b.Emit(Unary{UnaryKind::kLeakyRelu, site.args.Float("alpha", 0.01F)}, site.inputs)};
}

}  // namespace

std::span<const Operator> LayerOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"FC", {3, 3}, {1, 1}, false, LowerFc},
      {"SpatialBN", {5, 5}, {1, 5}, true, LowerSpatialBn},
      {"FCGradient", {3, 3}, {2, 3}, false, LowerFcGradient},
      {"ReluGradient", {2, 2}, {1, 1}, true, LowerReluGradient},
      {"SpatialBNGradient", {5, 5}, {3, 3}, false, LowerSpatialBnGradient},
      {"LRN", {1, 1}, {1, 2}, false, LowerLrn},
      {"AffineChannel", {3, 3}, {1, 1}, true, LowerAffineChannel},
      {"Dropout", {1, 1}, {1, 2}, true, LowerDropout},
      {"Softmax", {1, 1}, {1, 1}, false, LowerSoftmax},
      {"Relu", {1, 1}, {1, 1}, true, LowerUnary<UnaryKind::kRelu>},
      {"LeakyRelu", {1, 1}, {1, 1}, true, LowerLeakyRelu},
      {"Sigmoid", {1, 1}, {1, 1}, true, LowerUnary<UnaryKind::kSigmoid>},
      {"Sqrt", {1, 1}, {1, 1}, true, LowerUnary<UnaryKind::kSqrt>},
      {"Tanh", {1, 1}, {1, 1}, true, LowerUnary<UnaryKind::kTanh>},
  });
  return kOperators;
}

}  // namespace netparity::caffe2
