#include "formats/onnx/operators/parts/heads.h"

#include <cmath>

#include "formats/formulas.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {

Value SplitHeads(Builder& b, Value x, int64_t heads) {
  const Shape& shape = x.shape();
  Require(x.rank() == 3 && heads > 0 && shape[2] % heads == 0, "cannot split {} into {} heads",
          x.type(), heads);
  return b.Transposed(b.Reshaped(x, {shape[0], shape[1], heads, shape[2] / heads}), {0, 2, 1, 3});
}

Value MergeHeads(Builder& b, Value x) { return FlattenFrom(b, b.Transposed(x, {0, 2, 1, 3}), 2); }

Value Scores(Builder& b, Value queries, Value keys, float scale, float cap) {
  Require(queries.rank() == 4 && keys.rank() == 4 && queries.shape()[0] == keys.shape()[0],
          "the queries {} and keys {} do not fit", queries.type(), keys.type());
  const Value products = b.Emit(
      MatMul{}, {queries, b.Transposed(RepeatHeads(b, keys, queries.shape()[1]), {0, 1, 3, 2})});
  const Value scores = Times(
      b, products, scale != 0 ? scale : 1 / std::sqrt(static_cast<double>(queries.shape()[3])));
  return cap > 0 ? Times(b, b.Apply(UnaryKind::kTanh, With(b, BinaryKind::kDiv, scores, cap)), cap)
                 : scores;
}

Value WeightedValues(Builder& b, Value weights, Value values) {
  RequireRankAtLeast(weights.type(), 4);
  return b.Emit(MatMul{},
                {b.Converted(weights, values.dtype()), RepeatHeads(b, values, weights.shape()[1])});
}

Value CausalMask(Builder& b, int64_t queries, int64_t keys, int64_t past) {
  return AtMost(b, Positions(b, keys),
                Plus(b, Positions(b, queries, 0, 2), static_cast<double>(past)));
}

Value MaskBias(Builder& b, Value mask, DType dtype, double fill) {
  return Where(b, mask, b.Filled({dtype, {}}, 0), fill);
}

Value Rotated(Builder& b, Value x, Value cosines, Value sines, bool pairs_neighbours) {
  Require(x.rank() == 4 && cosines.rank() == 3 && 2 * cosines.shape()[2] <= x.shape()[3],
          "the angles {} do not suit {}", cosines.type(), x.type());
  const Shape& shape = x.shape();
  const int64_t pairs = cosines.shape()[2];
  RequireShape("the cosines", cosines.type(), {shape[0], shape[2], pairs});
  RequireShape("the sines", sines.type(), cosines.shape());
  const auto members = [&](int64_t which) {
    Slice slice = WholeSlice(shape);
    slice.starts[3] = pairs_neighbours ? which : which * pairs;
    slice.steps[3] = pairs_neighbours ? 2 : 1;
    slice.shape[3] = pairs;
    return b.Emit(slice, {x});
  };
  const Value first = members(0);
  const Value second = members(1);
  cosines = WithAxis(b, cosines, 1);
  sines = WithAxis(b, sines, 1);
  Values parts = {b.Sub(b.Mul(first, cosines), b.Mul(second, sines)),
                  b.Add(b.Mul(second, cosines), b.Mul(first, sines))};
  if (pairs_neighbours) parts = {FlattenFrom(b, Stacked(b, parts, 4), 3)};
  if (2 * pairs < shape[3]) parts.push_back(b.Sliced(x, 3, 2 * pairs, shape[3] - (2 * pairs)));
  return Joined(b, parts, 3);
}

}  // namespace netparity::onnx
