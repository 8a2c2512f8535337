#include "formats/stored_type.h"

#include <array>
#include <cstring>
#include <utility>

#include "graph/error.h"

namespace netparity {
namespace {

struct Bf16 {
  uint16_t bits;
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

template <typename Stored, typename Ours>
Tensor Decode(const Shape& shape, std::string_view bytes, std::endian order) {
  const size_t needed = ElementCount(shape) * sizeof(Stored);
  Require(bytes.size() == needed, "shape {} needs {} bytes of data, got {}", ToString(shape),
          needed, bytes.size());
  Tensor tensor(TensorType{DTypeOf<Ours>(), shape});
  const char* next = bytes.data();
  for (Ours& value : tensor.mutable_values<Ours>()) {
    std::array<char, sizeof(Stored)> word{};
    std::memcpy(word.data(), next, word.size());
    next += word.size();
    if (order != std::endian::native) std::ranges::reverse(word);
    const auto stored = std::bit_cast<Stored>(word);
    if constexpr (std::is_same_v<Stored, uint64_t>) {
      Require(std::in_range<int64_t>(stored), "{} does not fit a signed 64-bit integer", stored);
    }
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 values are numbers.
    value = static_cast<Ours>(stored);
  }
  return tensor;
}

struct Format {
  StoredType stored;
  size_t bytes;
  DType ours;
  Tensor (*decode)(const Shape&, std::string_view, std::endian);
};

template <typename Stored, typename Ours>
constexpr Format Row(StoredType stored) {
  return {stored, sizeof(Stored), DTypeOf<Ours>(), Decode<Stored, Ours>};
}

const Format& FormatOf(StoredType type) {
  using enum StoredType;
  static constexpr std::array kFormats = {
      Row<_Float16, float>(kF16),   Row<Bf16, float>(kBf16),      Row<float, float>(kF32),
      Row<double, double>(kF64),    Row<int8_t, int32_t>(kI8),    Row<int16_t, int32_t>(kI16),
      Row<int32_t, int32_t>(kI32),  Row<int64_t, int64_t>(kI64),  Row<uint8_t, int32_t>(kU8),
      Row<uint16_t, int32_t>(kU16), Row<uint32_t, int64_t>(kU32), Row<uint64_t, int64_t>(kU64),
      Row<uint8_t, bool>(kBool)};
  return *std::ranges::find(kFormats, type, &Format::stored);
}

}  // namespace

size_t ByteSize(StoredType type) { return FormatOf(type).bytes; }

DType DecodedType(StoredType type) { return FormatOf(type).ours; }

Tensor DecodeTensor(StoredType type, const Shape& shape, std::string_view bytes,
                    std::endian order) {
  return FormatOf(type).decode(shape, bytes, order);
}

}  // namespace netparity
