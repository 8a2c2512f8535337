#pragma once

#include <functional>
#include <optional>

#include "kernels/onednn/kernels.h"

namespace netparity::onednn {

// None unless Winograd's method suits the convolution and its post-ops. `prepare_direct` is called
// only if the kernel meets NaN or infinity, which Winograd's method would spread.
std::optional<Kernel> PrepareWinograd(const Conv& op, const Node& node, Operands operands,
                                      std::function<Kernel()> prepare_direct);

}  // namespace netparity::onednn
