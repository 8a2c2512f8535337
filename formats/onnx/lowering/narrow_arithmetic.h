// Lowers an operator of any element type with a lowering that knows only the wide ones.
#pragma once

#include "formats/onnx/operators/operators.h"

namespace netparity::onnx {

// Each operator rounds or wraps its own results, as it would with kernels of the narrow type that
// sum in a wider one.
Data LowerInElementTypes(const Operator& rule, Site& site);

}  // namespace netparity::onnx
