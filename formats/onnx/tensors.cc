#include "formats/onnx/tensors.h"

#include <algorithm>
#include <charconv>

#include "formats/file.h"
#include "formats/lookalikes.h"
#include "formats/onnx/onnx.pb.h"
#include "formats/stored_type.h"
#include "graph/error.h"
#include "graph/weight_store.h"
#include "kernels/memory.h"

namespace netparity::onnx {
namespace {

namespace fs = std::filesystem;
using wire::TensorProto;

struct ElementType {
  TensorProto::DataType theirs;
  DType ours;
};

constexpr auto kElementTypes = std::to_array<ElementType>({
    {TensorProto::FLOAT, DType::kF32},
    {TensorProto::DOUBLE, DType::kF64},
    {TensorProto::INT32, DType::kI32},
    {TensorProto::INT64, DType::kI64},
    {TensorProto::BOOL, DType::kBool},
    {TensorProto::FLOAT16, DType::kF16},
    {TensorProto::BFLOAT16, DType::kBf16},
    {TensorProto::FLOAT8E4M3FN, DType::kF8E4M3},
    {TensorProto::FLOAT8E4M3FNUZ, DType::kF8E4M3Fnuz},
    {TensorProto::FLOAT8E5M2, DType::kF8E5M2},
    {TensorProto::FLOAT8E5M2FNUZ, DType::kF8E5M2Fnuz},
    {TensorProto::FLOAT8E8M0, DType::kF8E8M0},
    {TensorProto::FLOAT4E2M1, DType::kF4E2M1},
    {TensorProto::INT2, DType::kI2},
    {TensorProto::INT4, DType::kI4},
    {TensorProto::INT8, DType::kI8},
    {TensorProto::INT16, DType::kI16},
    {TensorProto::UINT2, DType::kU2},
    {TensorProto::UINT4, DType::kU4},
    {TensorProto::UINT8, DType::kU8},
    {TensorProto::UINT16, DType::kU16},
    {TensorProto::UINT32, DType::kU32},
    {TensorProto::UINT64, DType::kU64},
});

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

Tensor FromRawData(const TensorProto& proto, std::string_view bytes) {
  const DType dtype = ToDType(proto.data_type());
  const Shape shape = ShapeOf(proto);
  const int bits = TraitsOf(dtype).bits;
  if (bits >= 8) return InWideType(DecodeTensor(dtype, shape, bytes));
  Require(bytes.size() == StoredBytes(proto), "shape {} needs {} bytes of data, got {}",
          ToString(shape), StoredBytes(proto), bytes.size());
  Tensor unpacked(TensorType{dtype, shape});
  auto* to = static_cast<uint8_t*>(unpacked.mutable_data());
  for (int64_t i = 0; i < unpacked.size(); ++i)
    to[i] = (static_cast<uint8_t>(bytes[i * bits / 8]) >> (i * bits % 8)) & ((1 << bits) - 1);
  return InWideType(unpacked);
}

// Each word holds in its low end what raw data has for one element, or in one byte.
template <typename Words>
Tensor FromWords(const TensorProto& proto, const Words& words) {
  std::string bytes;
  const size_t width = ByteSize(ToDType(proto.data_type()));
  for (const auto word : words) bytes.append(reinterpret_cast<const char*>(&word), width);
  return FromRawData(proto, bytes);
}

Tensor FromTypedFields(const TensorProto& proto, const Shape& shape) {
  const DType dtype = ToDType(proto.data_type());
  if (dtype == DType::kF32) return Tensor::Of(shape, proto.float_data());
  if (dtype == DType::kF64) return Tensor::Of(shape, proto.double_data());
  if (dtype == DType::kI64) return Tensor::Of(shape, proto.int64_data());
  if (!IsNarrow(dtype)) return Tensor::Of(shape, proto.int32_data()).ConvertedTo(dtype);
  return WideType(dtype) == DType::kI64 ? FromWords(proto, proto.uint64_data())
                                        : FromWords(proto, proto.int32_data());
}

}  // namespace

DType ToDType(int64_t element_type) {
  const auto* found = std::ranges::find(kElementTypes, element_type, &ElementType::theirs);
  if (found != kElementTypes.end()) return found->ours;
  const std::string missing = MissingElementType(element_type);
  Require(!missing.empty(), "{} is no element type", element_type);
  FailUnsupported("the element type {} is not supported", missing);
}

int32_t ToElementType(DType dtype) {
  return std::ranges::find(kElementTypes, dtype, &ElementType::ours)->theirs;
}

std::string MissingElementType(int64_t element_type) {
  if (element_type <= 0 || element_type >= 1000 ||
      std::ranges::count(kElementTypes, element_type, &ElementType::theirs) > 0)
    return "";
  const std::string name = wire::TensorProto_DataType_Name(static_cast<int>(element_type));
  return name.empty() ? std::to_string(element_type) : name;
}

size_t StoredBytes(const TensorProto& proto) {
  return ((ElementCount(ShapeOf(proto)) * TraitsOf(ToDType(proto.data_type())).bits) + 7) / 8;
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
  const TensorType type = {ToDType(proto.data_type()), ShapeOf(proto)};
  const bool is_as_stored = !IsNarrow(type.dtype) && type.dtype != DType::kBool;
  Tensor bytes = is_as_stored ? AllocateBuffer(type) : AllocateBytes(StoredBytes(proto));
  const std::span to(static_cast<char*>(bytes.mutable_data()), bytes.byte_size());
  file.Read(offset, to);
  return is_as_stored ? bytes : FromRawData(proto, {to.data(), to.size()});
}

Tensor ReadWhenNeeded(const TensorProto& proto, const std::shared_ptr<const OpenFile>& file,
                      size_t offset) {
  const DType stored = ToDType(proto.data_type());
  const TensorType type = {WideType(stored), ShapeOf(proto)};
  if (type.byte_size() < kLeastReleasableBytes) return ReadRawData(proto, *file, offset);
  const auto read_part = [element_type = proto.data_type(), bits = TraitsOf(stored).bits, file,
                          offset](int64_t first, int64_t count) {
    // Several elements may share a byte.
    const int64_t spare = first * bits % 8 / bits;
    TensorProto part;
    part.set_data_type(element_type);
    part.add_dims(spare + count);
    return ReadRawData(part, *file, offset + (first * bits / 8)).Rows(spare, count);
  };
  return Tensor::Releasable(
      type, [=] { return read_part(0, type.element_count()); }, nullptr, read_part);
}

Tensor ToTensor(const TensorProto& proto, const fs::path& folder) {
  const Shape shape = ShapeOf(proto);

  if (proto.data_location() == TensorProto::EXTERNAL) {
    const ExternalData data = FindExternalData(proto, folder);
    return ReadRawData(proto, OpenFile(data.path), data.offset);
  }
  return proto.has_raw_data() ? FromRawData(proto, proto.raw_data())
                              : FromTypedFields(proto, shape);
}

std::string RawData(const Tensor& tensor) {
  const std::string_view bytes(static_cast<const char*>(tensor.data()), tensor.byte_size());
  const int bits = TraitsOf(tensor.dtype()).bits;
  if (bits >= 8) return std::string(bytes);
  std::string packed(((tensor.size() * bits) + 7) / 8, '\0');
  for (int64_t i = 0; i < tensor.size(); ++i)
    packed[i * bits / 8] |= static_cast<char>(bytes[i] << (i * bits % 8));
  return packed;
}

}  // namespace netparity::onnx
