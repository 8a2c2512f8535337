#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(HoistSliceTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const int64_t rows = Pick(2, 5);
    Value y = p.Activation({2, rows, 4});
    if (PickBool()) y = b.Emit(RmsNorm{}, {y, p.Parameter({4})});
    y = PickBool() ? b.Emit(MatMul{}, {y, p.Parameter({4, 6})})
                   : b.Emit(Linear{}, {y, p.Parameter({6, 4})});
    if (PickBool()) y = b.Sub(p.Parameter({6}), y);
    if (PickBool()) y = b.Apply(UnaryKind::kTanh, y);
    const Graph after =
        ExpectFiresAndKeepsResults("HoistSlice", p.Finish({b.Sliced(y, 1, Pick(0, rows - 1), 1)}));
    for (const Node& node : after.nodes())
      Expect(!IsOneOf<MatMul, Linear, RmsNorm>(node.op()) || node.output().shape()[1] == 1,
             "all rows are still computed");
  });
}

TEST(HoistSliceTest, DeclinesWhatNeedsAllRowsOrCutsThem) {
  const std::string product = "x = Input f32[4,4] w = Input f32[4,4] m = MatMul(x, w) ";
  const std::string last_row = " {starts=[3,0], steps=[1,1], shape=[1,4]} return y";
  EXPECT_TRUE(Declines("HoistSlice",
                       product + "y = Slice(m) {starts=[0,1], steps=[1,1], shape=[2,3]} return y",
                       "the slice does not keep whole rows"));
  EXPECT_TRUE(Declines("HoistSlice",
                       product + "y = Slice(m) {starts=[0,3], steps=[1,-1], shape=[2,4]} return y",
                       "the slice does not keep whole rows"));
  EXPECT_TRUE(Declines("HoistSlice", product + "y = Slice(m)" + last_row + ", m", ""));
  EXPECT_TRUE(
      Declines("HoistSlice", product + "s = Softmax(m) {axis=0} y = Slice(s)" + last_row, ""));
  EXPECT_TRUE(Declines("HoistSlice", product + "s = Binary(m, w) y = Slice(s)" + last_row, ""));
}

}  // namespace
}  // namespace netparity::test
