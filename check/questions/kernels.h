// The second question: are the kernels right?
#pragma once

#include <vector>

#include "check/result.h"
#include "runtime/plan.h"

namespace netparity {

// Runs each step alone, as it ships, on the operands that the reference computes for it.
std::vector<KernelResult> CompareKernels(const Plan& plan, const NamedTensors& inputs);

// Judges what a step made of these row-major operands. Gives the worst of its results.
SiteResult JudgeStep(const Step& step, const Tensors& operands, const Tensors& got);

}  // namespace netparity
