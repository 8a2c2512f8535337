#include "check/reduce/reduce.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <optional>
#include <set>
#include <string>

#include "check/candidates/candidates.h"
#include "check/reduce/minimize.h"
#include "formats/file.h"
#include "formats/npy/collections.h"
#include "formats/onnx/export/export.h"
#include "formats/onnx/import.h"
#include "graph/analysis/extract.h"
#include "graph/builder.h"
#include "graph/error.h"
#include "graph/testing/matchers.h"
#include "graph/testing/property.h"
#include "graph/text/text.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::test {
namespace {

using testing::ElementsAre;

TEST(MinimizeTest, FindsExactlyTheElementsThatFailTogether) {
  ForAll(100, [] {
    Subset all(Pick(1, 200));
    std::iota(all.begin(), all.end(), 0);
    const Ints picked = PickInts(Pick(1, 4), 0, std::ssize(all) - 1);
    const std::set<size_t> needed(picked.begin(), picked.end());
    const Subset fewest =
        Minimize(all, [&](const Subset& trial) { return std::ranges::includes(trial, needed); });
    Expect(std::ranges::equal(fewest, needed), "it kept other elements");
  });
}

// A chain of 100 nodes, with a Pad and a MaxPool in its middle.
Graph Haystack() {
  std::string text = "t0 = Input f32[1,2,6,6] zero = Constant f32[] {0}\n";
  for (int i = 1; i <= 100; ++i) {
    std::string node = i % 2 == 0 ? "Unary(t{}) {{kind=neg}}" : "Unary(t{}) {{kind=tanh}}";
    if (i == 61) node = "Pad(t{}, zero) {{before=[0,0,1,1], after=[0,0,1,1]}}";
    if (i == 62) node = "Pool(t{}) {{kernel=[2,2]}}";
    text += fmt::format("t{} = {}\n", i, fmt::format(fmt::runtime(node), i - 1));
  }
  return ParseGraph(text + "return t100");
}

// The fault of forgetting that a pool's own padding is not zeros.
void FoldPadIntoMaxPool(Graph& graph, PassContext& /*context*/) {
  for (const Node* node : ComputedNodes(graph)) {
    if (!node->Is<Pool>() || !node->input(0).producer().Is<Pad>()) continue;
    const Pool pool = {.kernel = {2, 2}, .window = {.pads_begin = {1, 1}, .pads_end = {1, 1}}};
    ReplaceNode(graph, *node,
                [&](Builder& b) { return b.EmitAll(pool, {node->input(0).producer().input(0)}); });
  }
}

const CompileOptions kFaulty = {
    .rewrite = {.first_passes = {{.name = "Faulty", .run = FoldPadIntoMaxPool}}}};

class ReduceTest : public testing::Test {
 protected:
  std::optional<Reduction> Reduce(const FileCheck& check) const {
    const Graph model = Haystack();
    onnx::ExportModel(model, folder / "whole.onnx");
    return ReduceFile(folder / "whole.onnx", MakeInputs(model), check, folder / "model.onnx",
                      CheckOptions().progress);
  }

  std::filesystem::path folder = ScratchFolder();
};

TEST_F(ReduceTest, OurOwnPipelinesFaultBecomesACase) {
  const Reduction reduction =
      Reduce(CheckWith([](const Model& m) { return Compile(m.graph, kFaulty); })).value();
  EXPECT_THAT(reduction.nodes, ElementsAre("t61", "t62"));
  EXPECT_EQ(reduction.failure.kind, "pass Faulty");
  CompleteCase(folder, reduction.inputs, reduction.failure, "the command");
  const Model saved =
      onnx::ImportModel(folder / "model.onnx", {.input_values = ReadNpyFolder(folder / "inputs")});
  EXPECT_EQ(Evaluate(saved.graph, saved.inputs), ReadNpyFolder(folder / "expected"));
  EXPECT_THAT(ReadFile(folder / "README.txt"), testing::StartsWith("netparity case 1\n"));
}

TEST_F(ReduceTest, ARuntimeThatShowsOnlyOutputs) {
  const Reduction reduction =
      Reduce([](const Model& model, const std::filesystem::path& /*file*/) {
        const Graph wrong = Rewrite(model.graph, kFaulty.rewrite).graph;
        return CheckRunner(model.graph,
                           [&](const NamedTensors& inputs) { return Evaluate(wrong, inputs); },
                           {{.given = model.inputs}});
      }).value();
  EXPECT_THAT(reduction.nodes, ElementsAre("t61", "t62"));
}

TEST_F(ReduceTest, NothingIsWrittenIfNothingFails) {
  EXPECT_EQ(Reduce(CheckWith([](const Model& m) { return Compile(m.graph); })), std::nullopt);
  EXPECT_FALSE(std::filesystem::exists(folder / "model.onnx"));
}

TEST(ExternalRuntimeTest, TensorsGoAndComeBackThroughAnyPath) {
  const std::filesystem::path model = ScratchFolder() / "it's $(a) model";
  WriteFile(model, "x");
  const NamedTensors inputs = {{"a/b", Tensor::Of<float>({2}, {1, 2})}};
  EXPECT_EQ(
      ExternalRuntime{R"(test -f {model} && test -f "{model}" && cp {inputs}/* {outputs})"}.Run(
          model, inputs),
      inputs);
}

TEST(ExternalRuntimeTest, FailuresComeWithTheOutput) {
  const auto expect = [](const ExternalRuntime& runtime, const std::string& text) {
    EXPECT_THAT([&] { runtime.Run("model", {}); }, FailsWith(text, ErrorKind::kInternal));
  };
  expect({"echo boom >&2; exit 7"}, "exited with 7\nboom");
  expect({"kill -KILL $$"}, "killed by signal 9");
  expect({"true"}, "wrote no NAME.npy");
  expect({"echo no > {outputs}/y.npy"}, "wrote a bad file");
  expect({"sleep 600", 0.05}, "did not finish in 0.05 s");
}

}  // namespace
}  // namespace netparity::test
