// Chooses among a backend's kernels by measuring them.

#pragma once

#include <map>
#include <string>

#include "runtime/plan.h"

namespace netparity {

// For each kind of node, by its operator, types and layouts: the milliseconds of each choice.
using Tuning = std::map<std::string, std::map<std::string, double>>;

// Times every choice for each node that `known` lacks, and gives those. Kernels are timed within
// runs of the whole model, so that the caches hold what they really will.
Tuning MeasureChoices(const Graph& model, const CompileOptions& options, const NamedTensors& inputs,
                      const Tuning& known);

// Takes the fastest choice where it is known, and otherwise the first.
KernelChooser ChooseFastest(Tuning tuning);

}  // namespace netparity
