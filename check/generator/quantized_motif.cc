// Quantised layers, in the forms that the importer gives them.

#include <cmath>

#include "check/data/inputs.h"
#include "check/generator/draft.h"

namespace netparity {
namespace {

Value Codes(Draft& d, const Shape& shape, DType type) {
  const DTypeTraits& traits = TraitsOf(type);
  const auto seed = static_cast<uint64_t>(d.Pick(0, 999));
  return d.Literal(RandomTensor(
      {DType::kI32, shape},
      {static_cast<double>(traits.lowest), static_cast<double>(traits.highest)}, seed));
}

// The codes, the scale and the zero point. They are of an input, since no rounding may come before
// them: a flipped code would pass any tolerance.
Values QuantizedInput(Draft& d, const Shape& shape) {
  const Value x = d.NewInput(shape);
  const Values range = d.OneIn(2) ? d.EmitAll(DynamicRange{}, {x})
                                  : Values{d.ScalarLike(x, 0.0131), Codes(d, {}, DType::kU8)};
  return {d.Emit(Quantize{}, {x, range[0], range[1]}), range[0], range[1]};
}

Value WithBlocks(Draft& d, Value x) {
  const DType type = d.PickOf({DType::kU4, DType::kI4, DType::kI8});
  const int64_t depth = x.shape().back();
  const int64_t block = d.PickOf<int64_t>({8, 16, 3});
  const Shape entries = {d.Pick(1, 5), ((depth - 1) / block) + 1};
  const double scale = 1 / (static_cast<double>(TraitsOf(type).highest) * std::sqrt(depth));
  const Value weights =
      d.Emit(Dequantize{type, block, 1},
             {Codes(d, {entries[0], depth}, type), d.NewConstant(entries, -scale, scale),
              Codes(d, d.OneIn(2) ? entries : Shape(), type)});
  return d.Emit(Linear{}, {x, weights});
}

Value WithIntegerSums(Draft& d, Value x) {
  const int64_t depth = d.Pick(1, 9);
  const int64_t outs = x.shape().back();
  const Values codes = QuantizedInput(d, {1, depth});
  const Value one = d.Filled({DType::kF64, {}}, 1);
  const Value sums = d.Emit(
      MatMul{}, {d.Emit(Dequantize{}, {codes[0], one, codes[2]}),
                 d.Emit(Dequantize{DType::kI8},
                        {Codes(d, {depth, outs}, DType::kI8), one, Codes(d, {outs}, DType::kI8)})});
  const Value real = d.Converted(d.Converted(sums, DType::kI32), DType::kF32);
  const Value scale =
      d.Mul(codes[1], d.NewConstant(d.OneIn(4) ? Shape{2, 1} : Shape{outs}, 0.001, 0.002));
  return d.Add(x, d.Reshaped(d.Sliced(d.Mul(real, scale), 0, 0, 1), {outs}));
}

Value Convolved(Draft& d, Value /*x*/) {
  const int64_t ins = d.Pick(1, 4);
  const int64_t outs = d.Pick(1, 5);
  Values codes = QuantizedInput(d, {1, ins, 5, 4});
  if (d.OneIn(3)) codes[0] = d.Emit(Transpose{{0, 1, 3, 2}}, {codes[0]});
  const Value scale = d.OneIn(5) ? d.NewConstant({ins, 1, 1}, 0.01, 0.02) : codes[1];
  const Value weights =
      d.Emit(Dequantize{DType::kI8},
             {Codes(d, {outs, ins, 3, 3}, DType::kI8), d.NewConstant({outs, 1, 1, 1}, 0.001, 0.002),
              d.Filled({DType::kI32, {}}, 0)});
  const int64_t dilation = d.OneIn(4) ? 2 : 1;
  const Value y = d.Emit(Conv{{{d.Pick(1, 2), 1}, {dilation, 1}, {1, 1}, {1, 0}}},
                         {d.Emit(Dequantize{}, {codes[0], scale, codes[2]}), weights});
  return d.OneIn(2) ? d.Emit(PickActivation(d), {y}) : y;
}

}  // namespace

Value QuantizedMotif(Draft& d, Value x) {
  if (x.rank() == 0 || x.type().element_count() == 0) return x;
  return d.PickOf<Motif>({WithBlocks, WithIntegerSums, Convolved})(d, x);
}

}  // namespace netparity
