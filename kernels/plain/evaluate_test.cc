// The operator suites hold the loops against the reference on drawn data. These are the edges.
#include "kernels/plain/evaluate.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include "graph/testing/matchers.h"
#include "graph/text/text.h"
#include "kernels/libtorch/evaluate.h"
#include "kernels/plain/recipe.h"

namespace netparity {
namespace {

using test::FailsWith;

void ExpectAsReference(const Op& op, const Tensors& operands) {
  EXPECT_EQ(plain::Evaluate(op, operands), EvaluateOp(op, operands))
      << OpSummary(op) << " of " << format_as(operands[0].type());
}

template <typename T>
void ExpectIntegerArithmetic() {
  constexpr T kMost = std::numeric_limits<T>::max();
  const Tensor a = Tensor::Of<T>({8, 1}, {-kMost, -7, -1, 0, 1, 2, 7, kMost});
  const Tensor b = Tensor::Of<T>({7}, {-3, -2, -1, 1, 2, 5, 41});
  using enum BinaryKind;
  for (const BinaryKind kind : {kAdd, kSub, kMul, kDiv, kPow, kMax, kMin, kMod, kFmod})
    ExpectAsReference(Binary{kind}, {a, b});
  for (const ReduceKind kind : {ReduceKind::kSum, ReduceKind::kMax, ReduceKind::kMin})
    ExpectAsReference(Reduce{kind, {0}}, {a});
  ExpectAsReference(CumSum{0}, {a});
  ExpectAsReference(ArgMax{0}, {a});
  ExpectAsReference(MatMul{}, {a, b.Reshaped({1, 7})});

  // Enough for several threads.
  const Tensor lowest = Tensor::Filled({DTypeOf<T>(), {1 << 16}}, std::numeric_limits<T>::lowest());
  const auto divide = [&](BinaryKind kind, T by) {
    return plain::Evaluate(Binary{kind}, {lowest, Tensor::Of<T>({}, {by})})[0];
  };
  EXPECT_THAT([&] { divide(kDiv, -1); }, FailsWith("overflows"));
  EXPECT_THAT([&] { divide(kMod, 0); }, FailsWith("divided by zero"));
  EXPECT_EQ(divide(kFmod, -1), Tensor::Filled(lowest.type(), 0));
}

TEST(PlainTest, IntegersWrapAndDivideAsInTheReference) {
  ExpectIntegerArithmetic<int32_t>();
  ExpectIntegerArithmetic<int64_t>();
}

TEST(PlainTest, FloatsThatNoIntegerHoldsAreCastAsInTheReference) {
  const Tensor x = Tensor::Of<double>(
      {9}, {-1.9, 2.9, 0x1p31 - 0.5, 0x1p31, -0x1p31, 0x1p63, -1e30, INFINITY, NAN});
  for (const DType to : {DType::kI32, DType::kI64, DType::kBool}) {
    ExpectAsReference(Cast{to}, {x});
    ExpectAsReference(Cast{to}, {x.ConvertedTo(DType::kF32)});
  }
}

TEST(PlainTest, EmptyOperandsGiveNeutralResults) {
  for (const DTypeTraits& traits : kDTypes) {
    if (IsNarrow(traits.dtype)) continue;
    const Tensor empty({traits.dtype, {2, 0}});
    ExpectAsReference(Reduce{ReduceKind::kMax, {1}}, {empty});
    ExpectAsReference(Reduce{ReduceKind::kMin, {0, 1}}, {empty});
    ExpectAsReference(Pad{{0, 1}, {1, 1}}, {empty, Tensor::Filled({traits.dtype, {}}, 1)});
    if (traits.dtype == DType::kBool) continue;
    ExpectAsReference(Reduce{ReduceKind::kSum, {1}}, {empty});
    ExpectAsReference(MatMul{}, {empty, empty.Reshaped({0, 3})});
  }
}

TEST(PlainTest, ARunOfRowsSharesTheTablesMemory) {
  Tensor table({DType::kF32, {6, 64}});
  std::iota(table.mutable_values<float>().begin(), table.mutable_values<float>().end(), 0);
  const auto shares = [&](const Op& op, Tensors operands) {
    operands.insert(operands.begin(), table);
    ExpectAsReference(op, operands);
    const Tensor result = plain::Evaluate(op, operands)[0];
    return result.data() == &table.values<float>()[static_cast<size_t>(result.At(0))];
  };
  const auto rows = [](const Ints& ids) { return Tensors{Tensor::Of({1, std::ssize(ids)}, ids)}; };
  EXPECT_TRUE(shares(Gather{0}, rows({2, 3, 4, 5})));
  EXPECT_FALSE(shares(Gather{0}, rows({2, 4, 5})));
  EXPECT_FALSE(shares(Gather{0}, rows({-1, 0})));
  EXPECT_FALSE(shares(Gather{1}, rows({0, 1})));
  EXPECT_TRUE(shares(Slice{{1, 0}, {1, 1}, {3, 64}}, {}));
  EXPECT_FALSE(shares(Slice{{1, 0}, {2, 1}, {3, 64}}, {}));
  EXPECT_FALSE(shares(Slice{{1, 0}, {1, 1}, {3, 63}}, {}));
  EXPECT_THROW(plain::Evaluate(Gather{0}, {table, rows({5, 6})[0]}), Error);
}

TEST(RecipeTest, RoundsOnlyOnce) {
  const Graph graph = ParseGraph(R"(
    big = Constant f32[1] {16777216}
    one = Constant f32[1] {1}
    sum = Binary(big, one) {kind=add}
    y = Binary(sum, big) {kind=sub}
    z = Binary(big, sum) {kind=sub}
    return y, z)");
  const Value y = graph.outputs()[0].value;
  EXPECT_EQ(plain::EvaluateConstant(y), Tensor::Of<float>({1}, {1}));
  EXPECT_NE(plain::Recipe(y).Text(), plain::Recipe(graph.outputs()[1].value).Text());
}

}  // namespace
}  // namespace netparity
