// ONNX's TensorProto, with its data inside or in a file beside the model.
#pragma once

#include <filesystem>
#include <string>

#include "formats/open_file.h"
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

// Of its values as raw data.
size_t StoredBytes(const wire::TensorProto& proto);

struct ExternalData {
  std::filesystem::path path;
  size_t offset;
};

// Throws unless it lies inside `folder`, whole.
ExternalData FindExternalData(const wire::TensorProto& proto, const std::filesystem::path& folder);

// The tensor whose raw data starts there.
Tensor ReadRawData(const wire::TensorProto& proto, const OpenFile& file, size_t offset);

// External data is looked for inside `folder`.
Tensor ToTensor(const wire::TensorProto& proto, const std::filesystem::path& folder);

}  // namespace netparity::onnx
