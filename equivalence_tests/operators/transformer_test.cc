#include <cfloat>
#include <cmath>

#include "equivalence_tests/operators/fixture.h"

namespace netparity::test {
namespace {

TEST_P(OperatorTest, RmsNorm) {
  ForAllOperands([](GraphPicker& p) {
    const Shape shape = PickShape(1);
    return p.b().EmitAll(RmsNorm{PickOf({1e-5F, 0.5F})},
                         {p.Activation(shape), p.Parameter({shape.back()})});
  });
}

TEST_P(OperatorTest, Rotation) {
  ForAllOperands([](GraphPicker& p) {
    Shape shape = PickInts(Pick(0, 3), 1, 4);
    Shape table = PickBroadcastable(shape);
    const int64_t half = PickOf<int64_t>({1, 5, 16, 35});
    shape.push_back(2 * half);
    table.push_back(Pick(1, 2) * half);
    return p.b().EmitAll(Rotation{},
                         {p.Activation(shape), p.Parameter(table), p.Activation(table)});
  });
}

// Each row sees one stretch of the keys, which may have a hole or, with `may_be_blind`, be empty.
Value PickHidingMask(GraphPicker& p, const Shape& shape, bool may_be_blind) {
  Tensor mask =
      Tensor::Filled({DType::kF32, shape}, may_be_blind || PickBool() ? -INFINITY : -FLT_MAX);
  const int64_t keys = shape.back();
  const int64_t first = Pick(0, keys - 1);
  const int64_t last = Pick(first, keys - 1);
  for (int64_t row = 0; row < mask.size() / keys; ++row) {
    const std::span values = mask.mutable_values<float>().subspan(row * keys, keys);
    if (may_be_blind && row % 3 == 1) continue;
    for (int64_t key = first; key <= std::min(last + row, keys - 1); ++key)
      values[key] = key == first + 2 ? values[key] : 0;
  }
  return PickBool() ? p.Given(mask) : p.b().Literal(mask);
}

TEST_P(OperatorTest, GroupedAttention) {
  ForAllOperands(
      [](GraphPicker& p) {
        const int64_t batch = Pick(1, 2);
        const int64_t groups = Pick(1, 2);
        const int64_t heads = groups * Pick(1, 3);
        const int64_t queries = PickOf<int64_t>({1, 1, 2, 3, 4, 17});
        const int64_t keys = PickBool() ? queries : Pick(1, 40);
        // On both sides of the edges of chunks and of parts.
        const int64_t past = PickOf<int64_t>({0, 1, 31, 32, 33, 255, 257, 530});
        const Ints widths = {PickOf<int64_t>({1, 7, 16, 40}), PickOf<int64_t>({1, 12, 64, 139})};
        const GroupedAttention op = {.has_mask = Pick(0, 3) > 0,
                                     .has_past = past > 0 || PickBool(),
                                     .nan_to_zero = PickBool()};
        Values operands = {p.Activation({batch, heads, queries, widths[0]}),
                           p.Activation({batch, groups, keys, widths[0]}),
                           p.Activation({batch, groups, keys, widths[1]}),
                           p.b().Filled({DType::kF32, {}}, PickOf({0.25, -0.1}))};
        if (op.has_mask) {
          Shape mask = PickBroadcastable({batch, heads, queries});
          mask.push_back(past + keys);
          operands.push_back(Pick(0, 2) > 0 ? PickHidingMask(p, mask, Pick(0, 3) == 3)
                                            : p.Activation(PickBroadcastable(mask)));
        }
        for (size_t i = 0; op.has_past && i < 2; ++i)
          operands.push_back(p.Activation({batch, groups, past, widths[i]}));
        return p.b().EmitAll(op, operands);
      },
      120);
}

}  // namespace
}  // namespace netparity::test
