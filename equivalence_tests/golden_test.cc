// Files whose outputs another program computed; testdata/README.md says which.

#include <filesystem>

#include "check/check.h"
#include "equivalence_tests/harness.h"
#include "formats/npy/collections.h"
#include "graph/testing/flags.h"
#include "models/load.h"
#include "runtime/workspace.h"

namespace netparity::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> CasesIn(const std::string& format) {
  std::vector<fs::path> cases(fs::directory_iterator("equivalence_tests/testdata/" + format), {});
  std::ranges::sort(cases);
  return cases;
}

std::string CaseName(const testing::TestParamInfo<fs::path>& instance) {
  return instance.param.filename();
}

class GoldenTest : public BackendTest, public testing::WithParamInterface<fs::path> {
 protected:
  static std::optional<std::string> Difference(const NamedTensors& got) {
    return FindDifference(got, ReadNpyFolder(GetParam() / "expected"), kSuiteTolerance);
  }
};

// Generated inputs may leave a case inconclusive, as NaN or a negative variance would.
void ExpectNoFalseAlarm(const fs::path& folder) {
  const Model model = LoadModel(folder, {.inputs = folder / "inputs"});
  const auto plan = Compile(model.graph, FullyOptimized());
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const CheckResult result = Check(model.graph, plan,
                                     {.inputs = {.given = seed == 0 ? model.inputs : NamedTensors(),
                                                 .seed = Flags().seed + seed},
                                      .most_runs = 3});
    EXPECT_FALSE(result.blame) << "seed " << seed << ": " << testing::PrintToString(result.reasons);
    // One case has only fills, and one an empty output.
    if (seed == 0 && folder.filename() != "fills" &&
        result.outputs.at(0).type.element_count() > 0) {
      EXPECT_EQ(result.verdict, Verdict::kEquivalent) << testing::PrintToString(result.reasons);
    }
  }
}

class Caffe2Test : public GoldenTest {};

TEST_P(Caffe2Test, TheCheckRaisesNoFalseAlarm) { ExpectNoFalseAlarm(GetParam()); }

TEST_P(Caffe2Test, BinaryNetFullyOptimized) {
  const Model model = LoadModel(GetParam(), {.inputs = GetParam() / "inputs"});
  const auto plan = Compile(model.graph, FullyOptimized());
  // That case has only fills, which leave nothing to run.
  if (GetParam().filename() != "fills") {
    EXPECT_EQ(FindWorkElsewhere(*plan), std::nullopt);
  }
  EXPECT_EQ(Difference(Context(plan).Run(model.inputs)), std::nullopt);
}

TEST_P(Caffe2Test, TextNetPlacedInAWorkspace) {
  Workspace workspace;
  workspace.RunNet(Net(caffe2::Net::Read(GetParam() / "init_net.pb")));
  for (const auto& [name, value] : ReadNpyFolder(GetParam() / "inputs"))
    workspace.Feed(name, value);
  Net predict(caffe2::Net::Read(GetParam() / "predict_net.pbtxt"), PlacedOnly());
  workspace.RunNet(predict);
  EXPECT_TRUE(predict.plan()->fallbacks.empty());
  NamedTensors got;
  for (const auto& [name, value] : predict.plan()->graph.outputs())
    got.emplace(name, workspace.Fetch(name));
  EXPECT_EQ(Difference(got), std::nullopt);
}

class OnnxTest : public GoldenTest {};

TEST_P(OnnxTest, TheCheckRaisesNoFalseAlarm) { ExpectNoFalseAlarm(GetParam()); }

TEST_P(OnnxTest, PlacedAndFullyOptimized) {
  const Model model = LoadModel(GetParam(), {.inputs = GetParam() / "inputs"});
  for (const CompileOptions& options : {PlacedOnly(), FullyOptimized()}) {
    const auto plan = Compile(model.graph, options);
    EXPECT_TRUE(plan->fallbacks.empty());
    Context context(plan);
    EXPECT_EQ(Difference(context.Run(model.inputs)), std::nullopt);
    EXPECT_EQ(Difference(context.Run(model.inputs)), std::nullopt) << "on the second run";
  }
}

INSTANTIATE_TEST_SUITE_P(, OnnxTest, testing::ValuesIn(CasesIn("onnx")), CaseName);
INSTANTIATE_TEST_SUITE_P(, Caffe2Test, testing::ValuesIn(CasesIn("caffe2")), CaseName);

}  // namespace
}  // namespace netparity::test
