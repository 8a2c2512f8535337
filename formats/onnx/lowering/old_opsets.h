// Before opset 7, operators had attributes that later went, and broadcast by other rules.
#pragma once

#include "formats/onnx/operators/operators.h"

namespace netparity::onnx {

inline constexpr int64_t kFirstModernOpset = 7;

// Changes the node's inputs so that the lowering for opset 7 gives its meaning.
void Modernize(Site& site);

}  // namespace netparity::onnx
