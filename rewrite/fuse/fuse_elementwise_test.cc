#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "graph/error.h"
#include "graph/text/text.h"
#include "rewrite/pass_testing.h"
#include "rewrite/pipeline.h"

namespace netparity::test {
namespace {

TEST(FuseElementwiseTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    const Shape shape = PickInts(Pick(1, 3), 1, 4);
    Values values = {p.b().Apply(UnaryKind::kTanh, p.Activation(shape))};
    const auto any = [&] { return values[Pick(0, std::ssize(values) - 1)]; };
    for (int64_t steps = Pick(1, 8); steps > 0; --steps) {
      const Value other = PickBool() ? any() : p.Parameter(PickBroadcastable(shape));
      values.push_back(PickBool() ? p.b().Apply(UnaryKind::kSigmoid, values.back())
                                  : p.b().Apply(PickOf({BinaryKind::kSub, BinaryKind::kMul}), other,
                                                values.back()));
    }
    Example example = p.Finish({values.back(), any()});
    example.graph.RemoveUnusedNodes();
    Expect(ComputedNodeCount(ExpectFiresAndKeepsResults("FuseElementwise", example)) == 1,
           "more than one node is left");
  });
}

TEST(FuseElementwiseTest, DeclinesABroadcastOperand) {
  EXPECT_TRUE(Declines("FuseElementwise",
                       "x = Input f32[3,2] v = Input f32[2] t = Unary(v) y = Binary(x, t) return y",
                       "its operand is broadcast"));
}

TEST(FuseElementwiseTest, LeavesNodesWithAnotherBetweenThem) {
  EXPECT_TRUE(Declines("FuseElementwise",
                       "x = Input f32[2,2] t = Unary(x) m = MatMul(t, t) y = Binary(m, t) return y",
                       ""));
}

TEST(FuseElementwiseTest, KeepsTheForwardPassApartAndFormulasShort) {
  const auto reason = [](const std::string& text, const std::vector<std::string>& late) {
    return Rewrite(ParseGraph(text), {.passes = {{"FuseElementwise"}}, .late_inputs = late})
        .decisions.at(0)
        .declined_because;
  };
  EXPECT_EQ(
      reason("x = Input f32[2] g = Input f32[2] y = Unary(x) d = Binary(g, y) return y, d", {"g"}),
      "its operand belongs to the forward pass");
  std::string chain = "t0 = Input f32[2]";
  for (int i = 1; i <= 30; ++i) chain += fmt::format(" t{} = Unary(t{})", i, i - 1);
  EXPECT_EQ(reason(chain + " return t30", {}), "the formula has too many steps");
}

}  // namespace
}  // namespace netparity::test
