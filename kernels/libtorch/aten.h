// For code that works with LibTorch's own tensors.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "graph/op.h"

namespace netparity::libtorch {

// Both share the memory and keep it alive. FromAten first makes a tensor dense, and brings it to
// the CPU.
at::Tensor ToAten(Tensor tensor);
Tensor FromAten(const at::Tensor& tensor);

// The reference meaning of any operator but a leaf. Autograd can follow those that models train
// with.
std::vector<at::Tensor> RunOp(const Op& op, at::ArrayRef<at::Tensor> args);

// Until it is called, LibTorch would use oneDNN and NNPACK as it pleases.
void SwitchOffVendorLibrariesOnce();

}  // namespace netparity::libtorch
