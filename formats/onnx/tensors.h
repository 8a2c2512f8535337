// ONNX's TensorProto, with its data inside or in a file beside the model.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "formats/open_file.h"
#include "graph/tensor.h"

namespace onnx {
class TensorProto;
}

namespace netparity::onnx {

namespace wire = ::onnx;

// Throws on strings and complex numbers.
DType ToDType(int64_t element_type);
int32_t ToElementType(DType dtype);

// Empty unless it is one of ONNX's that we lack.
std::string MissingElementType(int64_t element_type);

// Of its values as raw data.
size_t StoredBytes(const wire::TensorProto& proto);

struct ExternalData {
  std::filesystem::path path;
  size_t offset;
};

// Throws unless it lies inside `folder`, whole.
ExternalData FindExternalData(const wire::TensorProto& proto, const std::filesystem::path& folder);

// The tensor whose raw data starts there. Both of these give it in a wide type.
Tensor ReadRawData(const wire::TensorProto& proto, const OpenFile& file, size_t offset);

// The same. A large one is releasable, and is not read yet.
Tensor ReadWhenNeeded(const wire::TensorProto& proto, const std::shared_ptr<const OpenFile>& file,
                      size_t offset);

// External data is looked for inside `folder`.
Tensor ToTensor(const wire::TensorProto& proto, const std::filesystem::path& folder);

// Two elements of 4 bits share a byte there, and four of 2 bits.
std::string RawData(const Tensor& tensor);

}  // namespace netparity::onnx
