#include "runtime/workspace.h"

#include "graph/testing/matchers.h"
#include "graph/text/text.h"

namespace netparity::test {
namespace {

Net OnOneDnn(const std::string& text) {
  return Net(caffe2::Net::Parse(text), {.rewrite = {.backend = "onednn"}});
}

Tensor Vector(std::initializer_list<float> values) {
  return Tensor::Of({std::ssize(values)}, values);
}

TEST(WorkspaceTest, RecompilesForANewConstantOrShapeButNotForNewData) {
  Workspace workspace;
  workspace.RunNet(OnOneDnn(
      R"(op { type: "ConstantFill" output: "w" arg { name: "shape" ints: 1 } arg { name: "value" f: 2 } })"));
  Net net = OnOneDnn(R"(op { type: "Mul" input: ["x", "w"] output: "y" })");
  const auto run = [&](const std::string& name, const Tensor& value) {
    workspace.Feed(name, value);
    workspace.RunNet(net);
    return workspace.Fetch("y");
  };
  EXPECT_EQ(run("x", Vector({1})), Vector({2}));
  const Plan* first = net.plan();
  EXPECT_EQ(first->graph.inputs().size(), 1);
  EXPECT_EQ(run("x", Vector({5})), Vector({10}));
  EXPECT_EQ(net.plan(), first);
  EXPECT_EQ(run("w", Vector({3})), Vector({15}));
  EXPECT_EQ(run("x", Vector({1, 2})), Vector({3, 6}));
}

TEST(WorkspaceTest, FeedingAFoldedConstantOfAGraphChangesItsResult) {
  Net net(ParseGraph(R"(
    x = Input f32[1,1,1]
    w = Constant f32[1,1,1] {2}
    one = Constant f32[1] {1}
    mean = Constant f32[1] {0}
    c = Conv(x, w)
    y = BatchNorm(c, one, one, mean, one) {epsilon=0}
    return y)"),
          {.rewrite = {.backend = "onednn"}});
  Workspace workspace;
  workspace.Feed("x", Tensor::Of({1, 1, 1}, {3.0F}));
  workspace.RunNet(net);
  EXPECT_EQ(workspace.Fetch("y").At(0), 7);
  workspace.Feed("mean", Vector({4}));
  workspace.RunNet(net);
  EXPECT_EQ(workspace.Fetch("y").At(0), 3);
  workspace.Feed("mean", Vector({4, 4}));
  EXPECT_THAT([&] { workspace.RunNet(net); }, FailsWith("the blob mean must be f32[1]"));
}

TEST(WorkspaceTest, CommitsRunningStatisticsAtEveryRun) {
  Workspace workspace;
  for (const char* name : {"s", "b", "m", "v"}) workspace.Feed(name, Vector({0}));
  workspace.Feed("x", Tensor::Of<float>({2, 1}, {7, 9}));
  Net net = OnOneDnn(
      R"(op { type: "SpatialBN" input: ["x", "s", "b", "m", "v"] output: ["y", "m", "v", "sm", "siv"]
                             arg { name: "is_test" i: 0 } arg { name: "momentum" f: 0.5 } }
                        external_output: "y")");
  for (const float mean : {4.0F, 6.0F, 7.0F}) {
    workspace.RunNet(net);
    EXPECT_EQ(workspace.Fetch("m"), Vector({mean}));
  }
}

TEST(WorkspaceTest, FollowsAShapeThatIsFed) {
  Workspace workspace;
  workspace.Feed("x", Vector({1, 2}));
  Net net = OnOneDnn(R"(op { type: "Reshape" input: ["x", "shape"] output: ["y", "old"] })");
  for (const Shape& shape : {Shape{1, 2}, Shape{2, 1}}) {
    workspace.Feed("shape", Tensor::Of({2}, shape));
    workspace.RunNet(net);
    EXPECT_EQ(workspace.Fetch("y").shape(), shape);
  }
}

TEST(WorkspaceTest, DropoutVariesUnlessItsSeedIsFed) {
  Workspace workspace;
  workspace.Feed("x", Tensor::Filled({DType::kF32, {100}}, 1));
  Net net = OnOneDnn(
      R"(op { type: "Dropout" input: "x" output: ["y", "mask"] arg { name: "is_test" i: 0 } })");
  const auto mask = [&] {
    workspace.RunNet(net);
    return workspace.Fetch("mask");
  };
  EXPECT_NE(mask(), mask());
  workspace.Feed("dropout_seed", Tensor::Of<int64_t>({}, {5}));
  EXPECT_EQ(mask(), mask());
}

TEST(WorkspaceTest, NamesAMissingBlob) {
  Workspace workspace;
  EXPECT_THAT([&] { workspace.RunNet(OnOneDnn(R"(op { type: "Relu" input: "x" output: "y" })")); },
              FailsWith("the workspace has no blob x"));
  EXPECT_FALSE(workspace.Has("y"));
}

}  // namespace
}  // namespace netparity::test
