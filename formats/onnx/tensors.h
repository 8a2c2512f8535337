// ONNX's TensorProto, with its data inside or in a file beside the model.
#pragma once

#include <filesystem>
#include <string>

#include "graph/tensor.h"

namespace onnx {
class TensorProto;
}

namespace netparity::onnx {

namespace wire = ::onnx;

// Throws unless the graph has exactly that element type.
DType ToDType(int64_t element_type);

// float16 and bfloat16, which are taken for weights and widened to float32.
bool IsNarrowFloat(int64_t element_type);

// External data is looked for inside `folder`.
Tensor ToTensor(const wire::TensorProto& proto, const std::filesystem::path& folder);

}  // namespace netparity::onnx
