#include "equivalence_tests/harness.h"

#include <algorithm>

#include "graph/error.h"
#include "graph/testing/flags.h"
#include "kernels/libtorch/evaluate.h"
#include "rewrite/rewrite_counts.h"
#include "runtime/context.h"

namespace netparity::test {

void BackendTest::SetUp() {
  const Backend& backend = FindBackend(Flags().backend);
  if (Flags().isa.empty()) return;
  static const Support kSupport = backend.LimitInstructionSet(Flags().isa);
  if (!kSupport) GTEST_SKIP() << kSupport.reason();
  ASSERT_EQ(backend.InstructionSet(), Flags().isa);
}

bool TestingTheReference() { return Flags().backend == kReferenceBackend; }

CompileOptions PlacedOnly() {
  return {.rewrite = {.backend = Flags().backend, .passes = {{"RewriteForMKLDNN"}}}};
}

CompileOptions FullyOptimized() {
  std::vector<std::string> passes;
  for (const Pass* pass : DefaultPipeline(TestingTheReference() ? "onednn" : Flags().backend))
    passes.push_back(pass->name);
  return {.rewrite = {.backend = Flags().backend, .passes = passes}};
}

NamedTensors ExpectedOutputs(const Graph& graph, const NamedTensors& inputs) {
  NamedTensors expected =
      Evaluate(graph, inputs, TestingTheReference() ? Precision::kFloat64 : Precision::kDeclared);
  // What float32 cannot hold must come out as infinity.
  for (const auto& [name, value] : graph.outputs())
    expected[name] = expected[name].ConvertedTo(value.dtype());
  return expected;
}

std::optional<std::string> FindWorkElsewhere(const Plan& plan) {
  for (const Step& step : plan.schedule.steps) {
    const bool is_aten = step.kernel.name == "aten";
    if (step.node->backend() != Flags().backend || is_aten != TestingTheReference()) {
      return fmt::format("{} ran on {}, as {}", Describe(*step.node), step.node->backend(),
                         step.kernel.name);
    }
  }
  if (MeasureCoverage(plan).nodes_on_backend == 0) return "nothing ran on the backend";
  return std::nullopt;
}

std::optional<std::string> FindMismatch(const Example& example,
                                        const std::shared_ptr<const Plan>& plan) {
  NamedTensors inputs;
  for (const auto& [name, value] : example.inputs) inputs.emplace(name, value.Clone());
  Context context(plan);
  const NamedTensors got = context.Run(inputs);
  if (inputs != example.inputs) return "the run changed its inputs";
  if (context.Run(inputs) != got) return "a second run gave other results";
  return FindDifference(got, ExpectedOutputs(example.graph, inputs), kSuiteTolerance);
}

std::shared_ptr<const Plan> ExpectEquivalent(const Example& example,
                                             const CompileOptions& options) {
  std::shared_ptr<const Plan> plan = Compile(example.graph, options);
  for (const Step& step : plan->schedule.steps) Note("kernel " + step.kernel.name);
  ExpectNo(FindWorkElsewhere(*plan));
  ExpectNo(FindMismatch(example, plan));
  return plan;
}

int CountRewrites(const Plan& plan, std::string_view pass) {
  return RewriteCounts(plan.decisions)[std::string(pass)];
}

}  // namespace netparity::test
