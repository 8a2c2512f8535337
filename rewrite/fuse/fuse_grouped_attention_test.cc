#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(FuseGroupedAttentionTest, FiresAndKeepsResults) {
  ForAll(80, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Ints n = PickInts(5, 1, 3);
    const int64_t batch = n[0];
    const int64_t groups = n[1];
    const int64_t width = n[2];
    const int64_t past = Pick(0, 3);
    const int64_t heads = groups * Pick(past > 0 ? 1 : 2, 3);
    Values outputs;
    const auto joined = [&] {
      const Value latest = p.Input({batch, groups, n[3], width});
      return past == 0 ? latest
                       : outputs.emplace_back(
                             b.Emit(Concat{2}, {p.Input({batch, groups, past, width}), latest}));
    };
    Value k = RepeatHeads(b, joined(), heads);
    const int64_t keys = k.shape()[2];
    // PyTorch's newer exporter merges the heads into the batch in order to transpose.
    k = PickBool()
            ? b.Transposed(k, {0, 1, 3, 2})
            : b.Reshaped(b.Transposed(b.Reshaped(k, {batch * heads, keys, width}), {0, 2, 1}),
                         {batch, heads, width, keys});
    Values operands = {p.Activation({batch, heads, n[4], width}), k,
                       RepeatHeads(b, joined(), heads), b.ScalarLike(k, 0.5)};
    const Attention op = {.has_mask = PickBool(), .nan_to_zero = PickBool()};
    if (op.has_mask) operands.push_back(p.Input(PickBroadcastable({batch, heads, n[4], keys})));
    outputs.push_back(b.Emit(op, operands));
    const Graph after = ExpectFiresAndKeepsResults("FuseGroupedAttention", p.Finish(outputs));
    const Node& fused = after.outputs().back().value.producer();
    Expect(fused.As<GroupedAttention>().has_past == (past > 0) &&
               fused.input(1).producer().Is<Input>() && fused.input(2).producer().Is<Input>(),
           "it reads a copy");
  });
}

std::string Attending(const std::string& keys, const std::string& values) {
  return "q = Input f32[1,4,3,5] x = Input f32[1,2,6,5] s = Constant f32[] {1} "
         "a = Reshape(x) {shape=[1,2,1,6,5]} b = Expand(a) {shape=[1,2,2,6,5]} repeated = "
         "Reshape(b) {shape=[1,4,6,5]} "
         "c = Reshape(x) {shape=[1,1,2,6,5]} d = Expand(c) {shape=[1,2,2,6,5]} tiled = Reshape(d) "
         "{shape=[1,4,6,5]} "
         "k = Transpose(" +
         keys + ") {order=[0,1,3,2]} y = Attention(q, k, " + values + ", s) return y";
}

TEST(FuseGroupedAttentionTest, DeclinesHeadsThatAreTiled) {
  EXPECT_TRUE(Declines("FuseGroupedAttention", Attending("tiled", "tiled"), ""));
  EXPECT_TRUE(Declines("FuseGroupedAttention", Attending("repeated", "tiled"),
                       "keys and values are grouped differently"));
}

}  // namespace
}  // namespace netparity::test
