// Operators that draw random numbers. Each is a function of standard draws, which the host makes.

#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/node_builder.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

Value StandardDraw(const Site& site, bool is_normal, const Shape& shape, DType dtype) {
  std::optional<float> seed;
  // Only Dropout's is an integer.
  if (site.attributes.Has("seed"))
    seed = site.type == "Dropout" ? static_cast<float>(site.attributes.RequiredInt("seed"))
                                  : site.attributes.Float("seed");
  return site.b.Converted(site.host.Draw(is_normal, shape, seed), dtype);
}

template <bool kNormal>
Values LowerRandom(const Site& site) {
  Attributes& attributes = site.attributes;
  const bool is_like = site.type.ends_with("Like");
  Require(is_like || attributes.Has("shape"), "the attribute shape is missing");
  const Shape shape = is_like ? site.input().shape() : attributes.IntList("shape").value();
  const DType dtype = TypeAttribute(site, "dtype", is_like ? site.element_type() : DType::kF32);
  Require(IsFloat(dtype), "cannot draw {}", dtype);
  const double start = attributes.Float(kNormal ? "mean" : "low", 0);
  const double scale = kNormal ? attributes.Float("scale", 1) : attributes.Float("high", 1) - start;
  const Value y = Plus(
      site.b, Times(site.b, StandardDraw(site, kNormal, shape, WideType(dtype)), scale), start);
  return {site.Typed(CastTo(site, y, y.dtype(), dtype), dtype)};
}

Values LowerBernoulli(const Site& site) {
  const Value chances = site.input();
  const DType dtype = TypeAttribute(site, "dtype", site.element_type());
  const Value hits = Less(
      site.b, StandardDraw(site, /*is_normal=*/false, chances.shape(), chances.dtype()), chances);
  return {site.Typed(site.b.Converted(hits, WideType(dtype)), dtype)};
}

// Each sample is the number of classes whose chances, added up, its draw has passed.
Values LowerMultinomial(const Site& site) {
  Builder& b = site.b;
  const Value scores = site.input();
  Require(scores.rank() == 2 && scores.shape()[1] > 0, "takes a matrix of scores, got {}",
          scores.type());
  const DType dtype = TypeAttribute(site, "dtype", DType::kI32);
  const Value edges =
      b.Sliced(b.Emit(CumSum{1}, {b.Emit(Softmax{1}, {scores})}), 1, 0, scores.shape()[1] - 1);
  const Value draws =
      StandardDraw(site, /*is_normal=*/false,
                   {scores.shape()[0], site.attributes.Int("sample_size", 1), 1}, scores.dtype());
  const Value passed = b.Converted(AtMost(b, WithAxis(b, edges, 1), draws), WideType(dtype));
  return {site.Typed(WithoutAxes(b, Along(b, ReduceKind::kSum, passed, 2), {2}), dtype)};
}

Values LowerDropout(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const std::optional<Value> training = site.optional_input(2);
  const Value ratio = site.optional_input(1) ? b.Converted(b.Reshaped(site.input(1), {}), x.dtype())
                                             : b.ScalarLike(x, 0.5);
  const Tensor* fixed_ratio = ConstantValue(ratio);
  const bool drops = training && (fixed_ratio == nullptr || OnlyValue(*fixed_ratio) != 0) &&
                     OnlyValue(site.host.Ask(*training, Question::Kind::kBranch)) != 0;
  site.attributes.HaveNoEffect({site.opset < 12 ? "ratio" : "seed"});
  if (!drops) {
    if (site.output_count < 2) return {x};
    return {x, b.Filled({site.opset < 10 ? x.dtype() : DType::kBool, x.shape()}, 1)};
  }
  const Value kept =
      AtMost(b, ratio, StandardDraw(site, /*is_normal=*/false, x.shape(), x.dtype()));
  return {b.Div(b.Mul(x, b.Converted(kept, x.dtype())), b.Sub(b.ScalarLike(x, 1), ratio)), kept};
}

}  // namespace

std::span<const Operator> RandomOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Bernoulli", 1, LowerBernoulli},
      {"Dropout", 3, LowerDropout},
      {"Multinomial", 1, LowerMultinomial},
      {"RandomNormal", 0, LowerRandom<true>},
      {"RandomNormalLike", 1, LowerRandom<true>},
      {"RandomUniform", 0, LowerRandom<false>},
      {"RandomUniformLike", 1, LowerRandom<false>},
  });
  return kOperators;
}

}  // namespace netparity::onnx
