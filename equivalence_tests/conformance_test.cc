// The onnx package's own tests. Each must give the right values, or be refused with a reason.

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>

#include "check/data/inputs.h"
#include "check/data/live_weights.h"
#include "equivalence_tests/harness.h"
#include "formats/onnx/import.h"
#include "graph/error.h"
#include "runtime/context.h"

namespace netparity::test {
namespace {

namespace fs = std::filesystem;

const fs::path kData =
    "external/netparity_onnx/env/lib/python3.11/site-packages/onnx/backend/test/data";

std::vector<fs::path> Sorted(const fs::path& folder) {
  std::vector<fs::path> paths(fs::directory_iterator(folder), {});
  std::ranges::sort(paths);
  return paths;
}

// The files' own names for their tensors are not always the model's.
std::optional<std::string> Difference(const Model& model, const NamedTensors& got,
                                      const Tensors& expected, Tolerance tolerance) {
  if (expected.size() != model.graph.outputs().size()) return "the outputs differ in number";
  NamedTensors named;
  for (size_t i = 0; i < expected.size(); ++i) {
    const std::string& name = model.graph.outputs()[i].name;
    if (got.at(name).dtype() != expected[i].dtype()) return name + " has the wrong type";
    named.emplace(name, expected[i]);
  }
  return FindDifference(got, named, tolerance);
}

// Gives whether all its work ran on the backend.
bool RunNodeTest(const fs::path& folder) {
  // A model is refused for its operators or types before its data is read.
  try {
    onnx::ImportModel(folder / "model.onnx");
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadInput) throw;
  }
  const fs::path data = folder / "test_data_set_0";
  const Model model =
      onnx::ImportModel(folder / "model.onnx", {.input_values = onnx::ReadTestData(data)});
  const auto plan = Compile(model.graph, FullyOptimized());
  Tensors expected;
  for (size_t i = 0; fs::exists(data / fmt::format("output_{}.pb", i)); ++i) {
    expected.push_back(onnx::ReadTensor(data / fmt::format("output_{}.pb", i)).second);
  }
  EXPECT_EQ(Difference(model, Context(plan).Run(model.inputs), expected, kSuiteTolerance),
            std::nullopt)
      << folder.filename();
  return plan->fallbacks.empty();
}

// The kind of refusal, without the names in it.
std::string Reason(std::string_view message) {
  if (message.find("unsupported operators") != std::string_view::npos) return "another operator";
  if (message.find("the element type") != std::string_view::npos) return "another element type";
  if (message.find("only dense tensors") != std::string_view::npos)
    return "a sequence or an optional";
  if (message.find(": opset ") != std::string_view::npos) return "an opset before 7";
  return std::string(message.substr(message.find("model.onnx: ") + 12));
}

using ConformanceTest = BackendTest;

TEST_F(ConformanceTest, NodeTestsPassOrAreRefused) {
  int passed = 0;
  int wholly_on_backend = 0;
  std::map<std::string, int> refusals;
  for (const fs::path& folder : Sorted(kData / "node")) {
    try {
      wholly_on_backend += RunNodeTest(folder) ? 1 : 0;
      ++passed;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kUnsupported) << folder.filename() << ": " << error.what();
      ++refusals[Reason(error.what())];
    }
  }
  std::cout << passed << " passed, " << wholly_on_backend
            << " of them with no fallback. Refused:\n";
  for (const auto& [reason, count] : refusals) std::cout << "  " << count << ": " << reason << "\n";
  // docs/formats.md gives this count.
  EXPECT_EQ(passed, 742);
  EXPECT_EQ(wholly_on_backend, passed);
}

class LightModelTest : public BackendTest, public testing::WithParamInterface<std::string> {};

TEST_P(LightModelTest, GivesItsPublishedOutput) {
  const std::string stem = kData / "light" / ("light_" + GetParam());
  const Model model = onnx::ImportModel(stem + ".onnx");
  // ONNX's test runner feeds these models 0, 1/n, 2/n...
  const Value input = model.graph.inputs().at(0);
  Tensor ramp(input.type());
  double i = 0;
  for (float& value : ramp.mutable_values<float>())
    value = static_cast<float>(i++ / static_cast<double>(ramp.size()));

  const auto plan = Compile(model.graph, FullyOptimized());
  EXPECT_EQ(FindWorkElsewhere(*plan), std::nullopt);
  const Tensor expected = onnx::ReadTensor(stem + "_output_0.pb").second;
  EXPECT_EQ(
      Difference(model, Context(plan).Run({{input.name(), ramp}}), {expected}, kSuiteTolerance),
      std::nullopt);
}

// Their own weights are all alike, which makes nearly every published output 0.001 throughout.
TEST_P(LightModelTest, MatchesTheReferenceWithLiveWeights) {
  Graph given = onnx::ImportModel(kData / "light" / ("light_" + GetParam() + ".onnx")).graph;
  // Live weights only scale a layer's, and would leave all its channels alike.
  for (const Node& node : given.nodes()) {
    if (!node.is_computed() || PostOpsOf(node.op()) == nullptr) continue;
    const Value weights = node.input(1);
    given.SetConstant(weights.producer(), RandomTensor(weights.type(), {-1, 1}, weights.id()));
  }
  const NamedTensors inputs = MakeInputs(given);
  Example example = {WithLiveWeights(given, inputs, kDefaultSeed), inputs};
  // Probabilities are too small for the suites' tolerance to say much.
  for (const Node& node : example.graph.nodes()) {
    if (node.Is<Softmax>()) example.graph.AddOutput("logits", node.input(0));
  }
  EXPECT_EQ(FindMismatch(example, Compile(example.graph, FullyOptimized())), std::nullopt);
}

INSTANTIATE_TEST_SUITE_P(, LightModelTest,
                         testing::Values("bvlc_alexnet", "densenet121", "inception_v1",
                                         "inception_v2", "resnet50", "shufflenet", "squeezenet",
                                         "vgg19", "zfnet512"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace netparity::test
