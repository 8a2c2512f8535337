// Transforms by name, saved and read back.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "equivalence_tests/harness.h"
#include "formats/caffe2/import.h"
#include "formats/file.h"
#include "formats/npy/collections.h"
#include "formats/onnx/export/export.h"
#include "graph/error.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"
#include "models/load.h"
#include "rewrite/netdef/transformer.h"
#include "runtime/workspace.h"

namespace netparity::test {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> PassNames() {
  std::vector<std::string> names;
  for (const Pass* pass : AllPasses()) names.push_back(pass->name);
  return names;
}

class TransformTest : public BackendTest, public testing::WithParamInterface<std::string> {
 protected:
  static void ExpectGolden(const fs::path& saved, const fs::path& golden) {
    const Model model = LoadModel(saved, {.inputs = golden / "inputs"});
    EXPECT_EQ(FindDifference(Context(Compile(model.graph)).Run(model.inputs),
                             ReadNpyFolder(golden / "expected"), kSuiteTolerance),
              std::nullopt)
        << saved << " from " << golden;
  }
};

TEST_P(TransformTest, SavedCaffe2NetsStillGiveTheirOutputs) {
  for (const fs::path& golden : fs::directory_iterator("equivalence_tests/testdata/caffe2")) {
    caffe2::NetPair nets = Caffe2NetsOf(golden, std::nullopt).value();
    if (GetParam() == "FuseNNPACKConvRelu") nets = caffe2::Transform("AddNNPACK", nets);
    const fs::path folder = ScratchFolder();
    caffe2::Transform(GetParam(), nets, {.input_values = ReadNpyFolder(golden / "inputs")})
        .Write(folder);
    ExpectGolden(folder / "predict_net.pb", golden);
    ExpectGolden(folder / "predict_net.pbtxt", golden);
  }
}

TEST_P(TransformTest, SavedOnnxAndTextStillGiveTheirOutputs) {
  for (const fs::path& golden : fs::directory_iterator("equivalence_tests/testdata/onnx")) {
    const Model model = LoadModel(golden, {.inputs = golden / "inputs"});
    const Graph graph =
        Rewrite(model.graph, {.backend = "onednn", .passes = {{GetParam()}}, .only_listed = true})
            .graph;
    const fs::path folder = ScratchFolder();
    onnx::ExportModel(graph, folder / "model.onnx");
    WriteFile(folder / "graph.txt", PrintGraph(graph));
    ExpectGolden(folder / "model.onnx", golden);
    ExpectGolden(folder / "graph.txt", golden);
  }
}

INSTANTIATE_TEST_SUITE_P(, TransformTest, testing::ValuesIn(PassNames()),
                         [](const auto& instance) { return instance.param; });

class NetPairTest : public BackendTest, public testing::WithParamInterface<std::string> {
 protected:
  static caffe2::Net Read(const char* name) {
    return caffe2::Net::Read(fs::path("models/testdata") / GetParam() / name);
  }

  static NamedTensors Run(const caffe2::NetPair& nets, bool expect_placed) {
    Workspace workspace;
    workspace.RunNet(Net(nets.init.value()));
    workspace.Feed("data", caffe2::RunFills(Read("input_net.pbtxt")).at("data"));
    Net predict(nets.predict);
    workspace.RunNet(predict);
    if (expect_placed) {
      for (const Step& step : predict.plan()->schedule.steps)
        EXPECT_EQ(step.node->backend(), "onednn");
    }
    NamedTensors outputs;
    for (const auto& [name, value] : predict.plan()->graph.outputs())
      outputs.emplace(name, workspace.Fetch(name));
    return outputs;
  }
};

TEST_P(NetPairTest, TheCpuNetAndItsRewriteAgreeInAWorkspace) {
  const caffe2::NetPair nets = {Read("predict_net.pbtxt"), Read("init_net.pbtxt")};
  EXPECT_EQ(FindDifference(Run(nets, false), Run(caffe2::Transform("RewriteForMKLDNN", nets), true),
                           kSuiteTolerance),
            std::nullopt);
}

INSTANTIATE_TEST_SUITE_P(, NetPairTest,
                         testing::Values("simple_fc", "double_matmul", "simple_relu", "simple_mlp",
                                         "simple_cnn", "alexnet", "simple_resnet",
                                         "complex_resnet"),
                         [](const auto& instance) { return instance.param; });

TEST(OptimizeForMkldnnTest, SavesEachKindOfConvFusion) {
  const Graph graph = ParseGraph(R"(
      x = Input f32[1,1,2,2] w = Constant f32[1,1,1,1] {2}
      a = Conv(x, w) r = Unary(a) b = Conv(r, w) s = Binary(b, x) c = Conv(s, w) t = Binary(c, r) y = Unary(t) return y)");
  const std::string text =
      caffe2::ToNets(Rewrite(graph, {.backend = "onednn"}).graph).predict.Text();
  for (const int type : {1, 2, 3})
    EXPECT_THAT(text, testing::ContainsRegex(fmt::format("fusion_type\"\\s+i: {}", type)));
}

TEST(OptimizeForMkldnnTest, InTrainingFiltersStayReadableAndUpdatable) {
  const Graph graph = ParseGraph(R"(
      x = Input f32[1,1,1] w = Constant f32[1,1,1] {2} v = Constant f32[1] {1}
      c = Conv(x, w) y = BatchNorm(c, v, v, v, v) {epsilon=0} return y)");
  Workspace workspace;
  workspace.RunNet(Net(InitNetOf(graph)));
  workspace.Feed("x", Tensor::Filled({DType::kF32, {1, 1, 1}}, 3));
  Net net(graph,
          {.rewrite = {.backend = "onednn", .passes = {{"OptimizeForMKLDNN"}}, .training = true}});
  workspace.RunNet(net);
  EXPECT_EQ(MeasureCoverage(*net.plan()).nodes_on_backend, 2);
  EXPECT_EQ(workspace.Fetch("w").At(0), 2);
  workspace.Feed("w", Tensor::Filled({DType::kF32, {1, 1, 1}}, 5));
  workspace.RunNet(net);
  EXPECT_EQ(workspace.Fetch("y").At(0), 15);
}

}  // namespace
}  // namespace netparity::test
