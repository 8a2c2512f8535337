// The first question: are the rewrites right?
#pragma once

#include <optional>
#include <vector>

#include "check/result.h"
#include "rewrite/pipeline.h"

namespace netparity {

// Computes each site that differs between the graphs both ways, in float64, from the same operands.
std::vector<SiteResult> CompareRewrites(const Graph& before, const Graph& after,
                                        const std::vector<Decision>& decisions,
                                        const NamedTensors& inputs);

// Rewrites the model again, and finds the first pass that changes a value.
std::optional<Blame> FindWrongPass(const Graph& model, const RewriteOptions& options,
                                   const NamedTensors& inputs);

}  // namespace netparity
