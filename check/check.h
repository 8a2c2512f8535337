// Judges a compiled model against the reference, and names what is at fault. docs/verdict.md has
// the method.
//
//   const CheckResult result = Check(graph, Compile(graph, {.rewrite = {.backend = "onednn"}}));
#pragma once

#include <memory>
#include <vector>

#include "check/result.h"
#include "runtime/plan.h"

namespace netparity {

CheckResult Check(const Graph& model, const std::shared_ptr<const Plan>& candidate,
                  const CheckOptions& options = {});

// The first two questions alone, on one set of inputs. They fill in the result's sites and its
// blame.
void CheckRewrites(const Graph& model, const Graph& rewritten, const RewriteOptions& options,
                   const std::vector<Decision>& decisions, const NamedTensors& inputs,
                   CheckResult& result);
void CheckKernels(const Plan& plan, const NamedTensors& inputs, CheckResult& result);

}  // namespace netparity
