#include "formats/onnx/export/export.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "formats/onnx/import.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::test {
namespace {

Graph ExportedAndImported(const Graph& graph) {
  const std::filesystem::path path = ScratchFolder() / "model.onnx";
  onnx::ExportModel(graph, path);
  return onnx::ImportModel(path).graph;
}

TEST(ExportTest, FusedNodesAreSpelledOutUnderTheirSourcesNames) {
  const Graph fused = ParseGraph(R"(
      x = Input f32[1,2] w = Constant f32[2,2] {1, -2, 3, 4}
      y = MatMul(x, w, x) {transpose_b=true, post_ops=[Binary, Unary{kind=silu}]} return y)");
  const Graph plain = ExportedAndImported(fused);
  std::vector<std::string> ops;
  for (const Node& node : plain.nodes()) {
    if (node.is_computed()) ops.push_back(OpSummary(node.op()) + " " + node.sources()[0]);
  }
  EXPECT_THAT(ops, testing::ElementsAre("MatMul y", "Binary:add y#2", "Unary:sigmoid y#3",
                                        "Binary:mul y#4"));
}

TEST(ExportTest, AnOutputMayBeAnInputAConstantOrAnotherOutput) {
  const Graph graph = ParseGraph(
      "x = Input f32[2] k = Constant i64[] {7} t = Unary(x) return a = x, b = k, c = t, d = t");
  const NamedTensors inputs = {{"x", Tensor::Of<float>({2}, {-1, 2})}};
  EXPECT_EQ(Evaluate(ExportedAndImported(graph), inputs), Evaluate(graph, inputs));
}

}  // namespace
}  // namespace netparity::test
