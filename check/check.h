// Judges a compiled model's outputs against the reference's. docs/verdict.md has the method.
//
//   const CheckResult result = Check(graph, Compile(graph, {.rewrite = {.backend = "onednn"}}));
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "check/compare.h"
#include "check/inputs.h"
#include "runtime/plan.h"

namespace netparity {

// From best to worst.
enum class Verdict : std::uint8_t { kEquivalent, kInconclusive, kMismatch };

std::string_view format_as(Verdict verdict);

struct CheckOptions {
  InputOptions inputs;
  // Replaces the automatic bound with allclose against the float32 reference.
  std::optional<Tolerance> tolerance;
};

struct OutputResult {
  std::string name;
  TensorType type;
  PooledErrors errors;
  Comparison comparison;
};

struct CheckResult {
  Verdict verdict = Verdict::kEquivalent;
  // Why it is not equivalent and, if it is inconclusive, how to cure that.
  std::vector<std::string> reasons;
  std::vector<OutputResult> outputs;
  // How many sets of inputs were tried.
  int runs = 0;
};

CheckResult Check(const Graph& model, const std::shared_ptr<const Plan>& candidate,
                  const CheckOptions& options = {});

}  // namespace netparity
