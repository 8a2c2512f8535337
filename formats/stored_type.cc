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
  size_t bytes;
  Tensor (*decode)(const Shape&, std::string_view, std::endian);
};

template <typename Stored, typename Ours>
constexpr Format kFormat = {sizeof(Stored), Decode<Stored, Ours>};

// In the order of StoredType.
constexpr std::array kFormats = {
    kFormat<_Float16, float>,   kFormat<Bf16, float>,       kFormat<float, float>,
    kFormat<double, double>,    kFormat<int8_t, int32_t>,   kFormat<int16_t, int32_t>,
    kFormat<int32_t, int32_t>,  kFormat<int64_t, int64_t>,  kFormat<uint8_t, int32_t>,
    kFormat<uint16_t, int32_t>, kFormat<uint32_t, int64_t>, kFormat<uint64_t, int64_t>,
    kFormat<uint8_t, bool>};

}  // namespace

size_t ByteSize(StoredType type) { return kFormats.at(static_cast<size_t>(type)).bytes; }

Tensor DecodeTensor(StoredType type, const Shape& shape, std::string_view bytes,
                    std::endian order) {
  return kFormats.at(static_cast<size_t>(type)).decode(shape, bytes, order);
}

}  // namespace netparity
