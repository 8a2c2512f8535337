#include "formats/onnx/tensors.h"

#include <algorithm>
#include <charconv>

#include "formats/file.h"
#include "formats/lookalikes.h"
#include "formats/onnx/onnx.pb.h"
#include "formats/stored_type.h"
#include "graph/error.h"
#include "kernels/memory.h"

namespace netparity::onnx {
namespace {

namespace fs = std::filesystem;
using wire::TensorProto;

StoredType ToStoredType(int64_t element_type) {
  if (element_type == TensorProto::FLOAT16) return StoredType::kF16;
  if (element_type == TensorProto::BFLOAT16) return StoredType::kBf16;
  switch (ToDType(element_type)) {
    case DType::kF32:
      return StoredType::kF32;
    case DType::kF64:
      return StoredType::kF64;
    case DType::kI32:
      return StoredType::kI32;
    case DType::kI64:
      return StoredType::kI64;
    case DType::kBool:
      break;
  }
  return StoredType::kBool;
}

Shape ShapeOf(const TensorProto& proto) {
  if (proto.has_segment()) FailUnsupported("tensors in segments are not supported");
  return {proto.dims().begin(), proto.dims().end()};
}

size_t ParseSize(const wire::StringStringEntryProto& entry) {
  const std::string_view text = entry.value();
  size_t size = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  Require(error == std::errc() && end == text.end(), "the external data's {} is {:?}", entry.key(),
          text);
  return size;
}

Tensor FromTypedFields(const TensorProto& proto, const Shape& shape) {
  if (IsNarrowFloat(proto.data_type())) {
    const std::vector<uint16_t> bits(proto.int32_data().begin(), proto.int32_data().end());
    return DecodeTensor(
        ToStoredType(proto.data_type()), shape,
        {reinterpret_cast<const char*>(bits.data()), bits.size() * sizeof(uint16_t)});
  }
  const DType dtype = ToDType(proto.data_type());
  if (dtype == DType::kF32) return Tensor::Of(shape, proto.float_data());
  if (dtype == DType::kF64) return Tensor::Of(shape, proto.double_data());
  if (dtype == DType::kI64) return Tensor::Of(shape, proto.int64_data());
  return Tensor::Of(shape, proto.int32_data()).ConvertedTo(dtype);
}

}  // namespace

DType ToDType(int64_t element_type) {
  switch (element_type) {
    case TensorProto::FLOAT:
      return DType::kF32;
    case TensorProto::DOUBLE:
      return DType::kF64;
    case TensorProto::INT32:
      return DType::kI32;
    case TensorProto::INT64:
      return DType::kI64;
    case TensorProto::BOOL:
      return DType::kBool;
    default:
      break;
  }
  Require(0 < element_type && element_type < 1000, "{} is no element type", element_type);
  const std::string name = wire::TensorProto_DataType_Name(static_cast<int>(element_type));
  FailUnsupported("the element type {} is {}", name.empty() ? std::to_string(element_type) : name,
                  IsNarrowFloat(element_type) ? "supported only for weights" : "not supported");
}

bool IsNarrowFloat(int64_t element_type) {
  return element_type == TensorProto::FLOAT16 || element_type == TensorProto::BFLOAT16;
}

size_t StoredBytes(const TensorProto& proto) {
  return ElementCount(ShapeOf(proto)) * ByteSize(ToStoredType(proto.data_type()));
}

ExternalData FindExternalData(const TensorProto& proto, const fs::path& folder) {
  const size_t needed = StoredBytes(proto);
  std::string location;
  size_t offset = 0;
  for (const wire::StringStringEntryProto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = ParseSize(entry);
    if (entry.key() == "length") {
      Require(ParseSize(entry) == needed, "its shape needs {} bytes, but its external data has {}",
              needed, entry.value());
    }
  }
  // Judged as written: caches and Bazel's runfiles lay models out as links that lead anywhere.
  const fs::path relative = location;
  const bool stays_inside =
      relative.is_relative() && !location.empty() && location.find('\0') == std::string::npos &&
      std::ranges::count(std::vector<std::filesystem::path>(relative.begin(), relative.end()),
                         "..") == 0;
  Require(stays_inside, "its external data {:?} is not inside the model's folder", location);
  const fs::path path = folder / relative;
  std::error_code error;
  const size_t size = fs::file_size(path, error);
  Require(!error, "its data is in {}, which must be kept beside the model: {}", path.string(),
          error.message());
  const bool is_whole = offset <= size && needed <= size - offset;
  // Weights may start with any bytes, so in a file that is long enough only plain words count.
  const std::string head = ReadFile(path, 1024);
  if (!is_whole || head.starts_with("version https://") || head.starts_with("<!DOCTYPE"))
    WithContext(path.string(), [&] { RefuseLookalikes(head); });
  Require(is_whole, "{} is cut short: it has {} bytes, and {} are needed from byte {} on",
          path.string(), size, needed, offset);
  return {path, offset};
}

Tensor ReadRawData(const TensorProto& proto, const OpenFile& file, size_t offset) {
  const Shape shape = ShapeOf(proto);
  const StoredType stored = ToStoredType(proto.data_type());
  const TensorType type = {DecodedType(stored), shape};
  const bool is_as_stored = ByteSize(stored) == ByteSize(type.dtype) && type.dtype != DType::kBool;
  Tensor bytes = is_as_stored ? AllocateBuffer(type) : AllocateBytes(StoredBytes(proto));
  const std::span to(static_cast<char*>(bytes.mutable_data()), bytes.byte_size());
  file.Read(offset, to);
  return is_as_stored ? bytes : DecodeTensor(stored, shape, {to.data(), to.size()});
}

Tensor ToTensor(const TensorProto& proto, const fs::path& folder) {
  const Shape shape = ShapeOf(proto);
  const StoredType type = ToStoredType(proto.data_type());
  if (proto.data_location() == TensorProto::EXTERNAL) {
    const ExternalData data = FindExternalData(proto, folder);
    return ReadRawData(proto, OpenFile(data.path), data.offset);
  }
  return proto.has_raw_data() ? DecodeTensor(type, shape, proto.raw_data())
                              : FromTypedFields(proto, shape);
}

}  // namespace netparity::onnx
