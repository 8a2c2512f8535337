// Moves values between row-major tensors and the layouts of kernels. A result may share
// its argument's memory.
#pragma once

#include "graph/tensor.h"
#include "kernels/layout.h"

namespace netparity {

// A tensor whose memory holds `value` in that layout.
Tensor ToLayout(const Tensor& value, const Layout& layout);

// The value, of the type of `memory`, that lies there in that layout.
Tensor FromLayout(const Tensor& memory, const Layout& layout);

}  // namespace netparity
