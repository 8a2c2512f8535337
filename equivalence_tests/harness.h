// What the suites share. Each runs for the backend that its target names.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "check/numerics/compare.h"
#include "graph/testing/graph_picker.h"
#include "graph/testing/property.h"
#include "runtime/plan.h"

namespace netparity::test {

inline constexpr Tolerance kSuiteTolerance = {.atol = 1e-4, .rtol = 1e-4};

// Skips the test, with the reason, if this machine cannot run the backend.
class BackendTest : public testing::Test {
 protected:
  void SetUp() override;
};

bool TestingTheReference();

// The MKLDNN rewrite alone.
CompileOptions PlacedOnly();
// The default pipeline. The reference runs its fused nodes too.
CompileOptions FullyOptimized();

// What the backend must match: the reference in float32, or in float64 when the reference itself
// is under test.
NamedTensors ExpectedOutputs(const Graph& graph, const NamedTensors& inputs);

// Describes a step that is not on the backend under test.
std::optional<std::string> FindWorkElsewhere(const Plan& plan);

// Describes the first output that is not close to the reference's. The plan runs twice, to show
// that it leaves nothing behind in its arena or its inputs.
std::optional<std::string> FindMismatch(const Example& example,
                                        const std::shared_ptr<const Plan>& plan);

// In a property: compiles the example, and expects it to run on the backend and to match.
std::shared_ptr<const Plan> ExpectEquivalent(const Example& example,
                                             const CompileOptions& options = PlacedOnly());

int CountRewrites(const Plan& plan, std::string_view pass);

}  // namespace netparity::test
