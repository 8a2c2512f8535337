#include "models/models.h"

#include "formats/npy/collections.h"
#include "graph/analysis/cost.h"
#include "graph/testing/matchers.h"
#include "kernels/libtorch/evaluate.h"
#include "models/load.h"

namespace netparity::test {
namespace {

// For each computed node, in order: its source, its operator and its operands.
using Outline = std::tuple<std::string, Op, std::vector<std::variant<std::string, Tensor>>>;

std::vector<Outline> OutlineOf(const Graph& graph) {
  std::vector<Outline> outline;
  for (const Node& node : graph.nodes()) {
    if (!node.is_computed()) continue;
    auto& operands = std::get<2>(outline.emplace_back(node.sources().at(0), node.op(), 0));
    for (const Value input : node.inputs()) {
      if (input.is_constant()) {
        operands.emplace_back(EvaluateConstant(input));
      } else {
        operands.emplace_back(input.producer().sources().at(0));
      }
    }
  }
  return outline;
}

class Caffe2ModelTest : public testing::TestWithParam<std::string> {
 protected:
  static std::filesystem::path folder() { return "models/testdata/" + GetParam(); }
  static Model Load(const std::string& name) {
    return LoadModel(name, {.inputs = folder() / "input_net.pbtxt"});
  }
};

TEST_P(Caffe2ModelTest, IsWhatCaffe2BuildsAndGivesItsOutputs) {
  const Model model = Load(GetParam());
  const std::vector<Outline> built = OutlineOf(model.graph);
  const std::vector<Outline> imported = OutlineOf(Load(folder()).graph);
  ASSERT_EQ(built.size(), imported.size());
  for (size_t i = 0; i < built.size(); ++i)
    EXPECT_TRUE(built[i] == imported[i]) << std::get<0>(built[i]);

  const NamedTensors outputs = Evaluate(model.graph, model.inputs);
  const NamedTensors expected = ReadNpyFolder(folder() / "expected");
  ASSERT_EQ(outputs.size(), expected.size());
  for (const auto& [name, wanted] : expected) {
    ASSERT_EQ(outputs.at(name).type(), wanted.type());
    for (int64_t i = 0; i < wanted.size(); ++i) {
      ASSERT_NEAR(outputs.at(name).At(i), wanted.At(i), 1e-4 + (1e-4 * std::abs(wanted.At(i))))
          << name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Caffe2ModelTest,
                         testing::Values("simple_fc", "double_matmul", "simple_relu", "simple_mlp",
                                         "simple_cnn", "alexnet", "simple_resnet",
                                         "complex_resnet"),
                         [](const auto& instance) { return instance.param; });

int64_t TrainableParameters(const Graph& graph) {
  int64_t count = 0;
  for (const Node& node : graph.nodes()) {
    const bool is_statistic = node.name().ends_with("_rm") || node.name().ends_with("_riv");
    if (node.Is<Constant>() && !is_statistic) count += node.output().type().element_count();
  }
  return count;
}

// The parameters and multiply-adds that torchvision publishes for each.
TEST(ModelsTest, HaveTorchvisionsSizes) {
  for (const auto& [build, parameters, multiply_adds] :
       {std::tuple(ResNet18, 11689512, 1.81e9), std::tuple(ResNet50, 25557032, 4.09e9),
        std::tuple(Vgg19, 143667240, 19.63e9), std::tuple(MobileNetV2, 3504872, 0.30e9)}) {
    const Graph graph = build(1);
    EXPECT_EQ(TrainableParameters(graph), parameters);
    EXPECT_NEAR(FlopCount(graph) / 2, multiply_adds, 0.02e9);
    EXPECT_EQ(graph.outputs().at(0).value.shape(), Shape({1, 1000}));
  }
}

TEST(ModelsTest, ResNet32HasFifteenBlocksAndTwoProjections) {
  const Graph graph = ResNet32(3);
  EXPECT_EQ(std::ranges::count_if(graph.nodes(), &Node::Is<Conv>), 1 + (15 * 2) + 2);
  EXPECT_EQ(graph.FindValue("comp_14_sum_2")->shape(), Shape({3, 64, 8, 8}));
  EXPECT_EQ(graph.outputs().at(0).value.shape(), Shape({3, 10}));
}

TEST(LoadTest, OnlyTheBatchOfABuiltInModelMayChange) {
  const auto load = [](const Shape& shape) {
    return LoadModel("simple_fc", {{.input_shapes = {{"data", shape}}}});
  };
  EXPECT_EQ(load({7, 10}).graph.outputs().at(0).value.shape(), Shape({7, 10}));
  EXPECT_THAT([&] { load({7, 11}); },
              FailsWith("simple_fc: the input data must have shape [7,10]"));
}

TEST(LoadTest, AnExtraOutputIsTheLastWriteOfItsName) {
  const Model model = LoadModel("simple_resnet", {{.extra_outputs = {"comp_0_sum_2", "softmax"}}});
  ASSERT_EQ(model.graph.outputs().size(), 2);
  EXPECT_TRUE(model.graph.outputs()[1].value.producer().Is<Unary>());
}

}  // namespace
}  // namespace netparity::test
