// What the check needs for kernels that round their factors to bfloat16.

#pragma once

#include "check/result.h"
#include "runtime/plan.h"

namespace netparity {

// The operands as the step's kernel says that it takes them.
Tensors AsKernelRounds(const Step& step, Tensors operands);

// The plan's graph on the float32 reference, which rounds wherever the plan's kernels do.
NamedTensors EvaluateRounded(const Plan& plan, const NamedTensors& inputs);

// Adds one run of a floating-point output.
void AddAccuracy(const Tensor& got, const Tensor& exact, Accuracy& accuracy);

// The same, but for what goes by rows.
void AddErrors(const Tensor& got, const Tensor& exact, Accuracy& accuracy);

}  // namespace netparity
