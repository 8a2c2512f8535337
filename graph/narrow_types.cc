#include "graph/narrow_types.h"

#include <cstring>
#include <vector>

namespace netparity {
namespace {

static_assert(std::endian::native == std::endian::little);

uint64_t SignBit(const DTypeTraits& type) {
  return type.lowest < 0 ? uint64_t{1} << (type.bits - 1) : 0;
}

uint64_t NanBits(const DTypeTraits& type) {
  return type.specials == Specials::kNanForNegativeZero
             ? SignBit(type)
             : (uint64_t{1} << type.bits) - 1 - SignBit(type);
}

uint64_t InfinityBits(const DTypeTraits& type) {
  return NanBits(type) >> type.mantissa_bits << type.mantissa_bits;
}

float DecodeFloat(const DTypeTraits& type, uint64_t bits) {
  const uint64_t size = bits & (~SignBit(type) & ((uint64_t{1} << type.bits) - 1));
  const float sign = (bits & SignBit(type)) != 0 ? -1 : 1;
  if (type.specials == Specials::kInfinityAndNan && size >= InfinityBits(type))
    return size == InfinityBits(type) ? sign * INFINITY : NAN;
  if (type.specials != Specials::kNone && (bits == NanBits(type) || size == NanBits(type)))
    return NAN;
  const int exponent = static_cast<int>(size >> type.mantissa_bits);
  if (type.dtype == DType::kF8E8M0) return std::ldexp(1.0F, exponent + type.least_exponent);
  const int above_least = std::max(exponent - 1, 0);
  const uint64_t steps = size - (static_cast<uint64_t>(above_least) << type.mantissa_bits);
  return sign * std::ldexp(static_cast<float>(steps),
                           type.least_exponent + above_least - type.mantissa_bits);
}

uint64_t EncodeFloat(const DTypeTraits& type, double given) {
  const double value = RoundedTo(type, given, /*saturates=*/false);
  if (std::isnan(value)) return NanBits(type);
  const uint64_t sign = std::signbit(value) ? SignBit(type) : 0;
  if (std::isinf(value)) return sign | InfinityBits(type);
  if (value == 0) return sign;
  const int exponent = std::max(std::ilogb(value), type.least_exponent);
  const auto above_least = static_cast<uint64_t>(exponent - type.least_exponent);
  if (type.dtype == DType::kF8E8M0) return above_least;
  const auto steps =
      static_cast<uint64_t>(std::ldexp(std::abs(value), type.mantissa_bits - exponent));
  return sign | ((above_least << type.mantissa_bits) + steps);
}

}  // namespace

Tensor Decoded(const Tensor& narrow) {
  const DTypeTraits& type = TraitsOf(narrow.dtype());
  const Tensor loaded = narrow.Loaded();
  const auto* bytes = static_cast<const uint8_t*>(loaded.data());
  const size_t width = ByteSize(type.dtype);
  const auto bits_at = [&](size_t index) {
    uint64_t bits = 0;
    for (size_t byte = 0; byte < width; ++byte)
      bits |= uint64_t{bytes[(index * width) + byte]} << (8 * byte);
    return bits;
  };

  // Looking up is quicker, once there are more elements than values.
  std::vector<float> table;
  if (IsFloat(type.dtype) && narrow.size() >> (8 * width) > 0) {
    for (uint64_t bits = 0; bits >> (8 * width) == 0; ++bits)
      table.push_back(DecodeFloat(type, bits));
  }
  Tensor wide(TensorType{type.wide, narrow.shape()});
  DispatchDType(type.wide, [&]<typename T> {
    for (size_t i = 0; T& value : wide.mutable_values<T>()) {
      const uint64_t bits = bits_at(i++);
      if constexpr (std::is_floating_point_v<T>) {
        value = table.empty() ? DecodeFloat(type, bits) : table[bits];
      } else {
        value = static_cast<T>(WrappedTo(type, static_cast<int64_t>(bits)));
      }
    }
  });
  return wide;
}

Tensor Encoded(const Tensor& wide, DType narrow) {
  const DTypeTraits& type = TraitsOf(narrow);
  const Tensor given = wide.ConvertedTo(IsFloat(narrow) ? DType::kF64 : DType::kI64);
  Tensor result(TensorType{narrow, wide.shape()});
  auto* to = static_cast<std::byte*>(result.mutable_data());
  const size_t width = ByteSize(narrow);
  for (int64_t i = 0; i < given.size(); ++i) {
    const uint64_t bits = IsFloat(narrow) ? EncodeFloat(type, given.values<double>()[i])
                                          : static_cast<uint64_t>(given.values<int64_t>()[i]) &
                                                (UINT64_MAX >> (64 - type.bits));
    std::memcpy(to + (i * width), &bits, width);
  }
  return result;
}

}  // namespace netparity
