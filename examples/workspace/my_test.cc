#include "netparity/testing.h"

namespace example {

namespace {

using namespace netparity;

Graph DivideBy(double divisor) {
  Graph graph;
  Builder b(graph);
  const Value x = graph.AddInput("x", {DType::kF32, {2}});
  graph.AddOutput("y", b.Div(x, b.ScalarLike(x, divisor)));
  return graph;
}

TEST(MyPassTest, FiresAndKeepsTheResults) {
  const CompiledModel model(DivideBy(4));
  EXPECT_EQ(model.TimesRewritten("MultiplyByReciprocal"), 1);
  EXPECT_THAT(model, IsEquivalent());
  const NamedTensors outputs = model.Run({{"x", Tensor::Of<float>({2}, {2, -8})}});
  EXPECT_EQ(outputs.at("y"), Tensor::Of<float>({2}, {0.5, -2}));
}

TEST(MyPassTest, DeclinesWhereTheReciprocalOverflows) {
  EXPECT_EQ(CompiledModel(DivideBy(1e-40)).TimesRewritten("MultiplyByReciprocal"), 0);
}

TEST(MyPassTest, LeavesAResNetRight) {
  EXPECT_THAT(CompiledModel(LoadGraph("resnet18", {.live_weights = true})), IsEquivalent());
}

}  // namespace

}  // namespace example
