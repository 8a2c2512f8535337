// The onnx package's own tests. Each must give the right values, or be refused with a reason.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <map>

#include "check/data/inputs.h"
#include "check/data/live_weights.h"
#include "equivalence_tests/harness.h"
#include "formats/onnx/import.h"
#include "formats/onnx/test_cases.h"
#include "graph/error.h"
#include "runtime/context.h"
#include "runtime/session/plan_cache.h"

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

// The expected values of a test in 16 bits were rounded at other steps than ours, so they get the
// tolerance that ONNX's own runner gives them. Narrower types are only cast to, and must be equal.
Tolerance ToleranceFor(DType dtype) {
  if (!IsNarrow(dtype)) return kSuiteTolerance;
  if (TraitsOf(dtype).bits != 16) return {0, 0};
  return {.atol = 1e-7, .rtol = dtype == DType::kF16 ? 1e-3 : 0x1p-6};
}

std::optional<std::string> Difference(const NamedTensors& got, const NamedTensors& expected) {
  if (got.size() != expected.size()) return "the outputs differ in number";
  for (const auto& [name, wanted] : expected) {
    if (!got.contains(name) || got.at(name).type() != wanted.type())
      return name + " is missing or has the wrong type";
    const DType wide = WideType(wanted.dtype());
    if (auto difference =
            FindDifference({{name, got.at(name).ConvertedTo(wide)}},
                           {{name, wanted.ConvertedTo(wide)}}, ToleranceFor(wanted.dtype())))
      return difference;
  }
  return std::nullopt;
}

struct Tally {
  int passed = 0;
  int random = 0;
  // By the kind of refusal.
  std::map<std::string, int> refused;
};

// Runs it as a session would, with no fallback.
void RunTest(const fs::path& folder, Tally& tally) {
  CompileOptions options = FullyOptimized();
  options.allow_fallback = false;
  // A model is refused for its operators or types before its data is read.
  PlanCache plans(onnx::ReadSource(folder / "model.onnx", Weights::kHeld).blueprint, options, 1);
  const onnx::TestCase test = onnx::ReadTestCase(folder);
  const NamedTensors got = plans.Run(test.inputs);
  // These hold NumPy's draws, which ONNX does not ask for.
  const std::string name = folder.filename();
  if (name.starts_with("test_bernoulli") ||
      (name.starts_with("test_training_dropout") && name.find("zero_ratio") == std::string::npos)) {
    EXPECT_EQ(got.begin()->second.type(), test.outputs.begin()->second.type()) << folder.filename();
    ++tally.random;
    return;
  }
  const std::optional<std::string> difference = Difference(got, test.outputs);
  EXPECT_EQ(difference, std::nullopt) << folder.filename();
  tally.passed += difference ? 0 : 1;
}

Tally RunTests(const char* kind) {
  Tally tally;
  for (const fs::path& folder : Sorted(kData / kind)) {
    try {
      RunTest(folder, tally);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kUnsupported) << folder.filename() << ": " << error.what();
      const std::string_view message = error.what();
      ++tally.refused[std::string(message.substr(message.find("model.onnx: ") + 12))];
    }
  }
  std::cout << tally.passed << " passed, and " << tally.random << " are random. Refused:\n";
  for (const auto& [reason, count] : tally.refused)
    std::cout << "  " << count << ": " << reason << "\n";
  return tally;
}

using ConformanceTest = BackendTest;

// docs/onnx.md gives this count.
TEST_F(ConformanceTest, NodeTestsPassOrAreRefused) { EXPECT_EQ(RunTests("node").passed, 1702); }

// These are mostly of opset 6.
TEST_F(ConformanceTest, OldExportsPass) {
  EXPECT_EQ(RunTests("pytorch-converted").passed, 82);
  EXPECT_EQ(RunTests("pytorch-operator").passed, 35);
}

TEST_F(ConformanceTest, SmallModelsPassOrAreRefused) { EXPECT_EQ(RunTests("simple").passed, 15); }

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
  EXPECT_EQ(Difference(Context(plan).Run({{input.name(), ramp}}),
                       {{model.graph.outputs().at(0).name, expected}}),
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
