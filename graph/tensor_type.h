// Element types and shapes. Shapes are always concrete.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace netparity {

// A graph computes in the first five, which are the wide types. The rest are narrow: tensors and
// files hold them, and a graph carries their values in a wide type.
enum class DType : std::uint8_t {
  kF32,
  kF64,
  kI32,
  kI64,
  kBool,
  kF16,
  kBf16,
  kF8E4M3,
  kF8E4M3Fnuz,
  kF8E5M2,
  kF8E5M2Fnuz,
  kF8E8M0,
  kF4E2M1,
  kI2,
  kI4,
  kI8,
  kI16,
  kU2,
  kU4,
  kU8,
  kU16,
  kU32,
  kU64,
};

enum class Category : std::uint8_t { kFloat, kInteger, kBool };

// What a floating-point type has besides numbers.
enum class Specials : std::uint8_t {
  kNone,
  kInfinityAndNan,
  kNanAtEnd,  // Its bits are all ones, with either sign.
  kNanForNegativeZero,
};

struct DTypeTraits {
  DType dtype;
  std::string_view name;
  Category category;
  int bits;
  // Of the finite values. A long double holds every int64.
  long double lowest;
  long double highest;
  // The wide type that carries its values. That of u64 holds its bits, so it may be negative.
  DType wide;
  // These three are for narrow floats. The exponent is that of the least normal number.
  int mantissa_bits = 0;
  int least_exponent = 0;
  Specials specials = Specials::kNone;
};

template <typename T>
consteval DTypeTraits MakeTraits(DType dtype, std::string_view name, Category category) {
  using Limits = std::numeric_limits<T>;
  return {dtype, name, category, 8 * sizeof(T), Limits::lowest(), Limits::max(), dtype};
}

consteval DTypeTraits NarrowFloat(DType dtype, std::string_view name, int bits, long double highest,
                                  int mantissa_bits, int least_exponent, Specials specials) {
  return {dtype,   name,        Category::kFloat, bits,           -highest,
          highest, DType::kF32, mantissa_bits,    least_exponent, specials};
}

consteval DTypeTraits NarrowInteger(DType dtype, std::string_view name, int bits) {
  const long double half = uint64_t{1} << (bits - 1);
  const long double lowest = name.starts_with('i') ? -half : 0;
  return {dtype,
          name,
          Category::kInteger,
          bits,
          lowest,
          lowest + (2 * half) - 1,
          bits < 32 ? DType::kI32 : DType::kI64};
}

// In the order of the enumeration.
inline constexpr std::array kDTypes = {
    MakeTraits<float>(DType::kF32, "f32", Category::kFloat),
    MakeTraits<double>(DType::kF64, "f64", Category::kFloat),
    MakeTraits<int32_t>(DType::kI32, "i32", Category::kInteger),
    MakeTraits<int64_t>(DType::kI64, "i64", Category::kInteger),
    MakeTraits<bool>(DType::kBool, "bool", Category::kBool),
    NarrowFloat(DType::kF16, "f16", 16, 65504, 10, -14, Specials::kInfinityAndNan),
    NarrowFloat(DType::kBf16, "bf16", 16, 0x1.FEp127, 7, -126, Specials::kInfinityAndNan),
    NarrowFloat(DType::kF8E4M3, "f8e4m3", 8, 448, 3, -6, Specials::kNanAtEnd),
    NarrowFloat(DType::kF8E4M3Fnuz, "f8e4m3fnuz", 8, 240, 3, -7, Specials::kNanForNegativeZero),
    NarrowFloat(DType::kF8E5M2, "f8e5m2", 8, 57344, 2, -14, Specials::kInfinityAndNan),
    NarrowFloat(DType::kF8E5M2Fnuz, "f8e5m2fnuz", 8, 57344, 2, -15, Specials::kNanForNegativeZero),
    // Powers of two alone, with no sign and no zero.
    DTypeTraits{DType::kF8E8M0, "f8e8m0", Category::kFloat, 8, 0x1p-127, 0x1p127, DType::kF32, 0,
                -127, Specials::kNanAtEnd},
    NarrowFloat(DType::kF4E2M1, "f4e2m1", 4, 6, 1, 0, Specials::kNone),
    NarrowInteger(DType::kI2, "i2", 2),
    NarrowInteger(DType::kI4, "i4", 4),
    NarrowInteger(DType::kI8, "i8", 8),
    NarrowInteger(DType::kI16, "i16", 16),
    NarrowInteger(DType::kU2, "u2", 2),
    NarrowInteger(DType::kU4, "u4", 4),
    NarrowInteger(DType::kU8, "u8", 8),
    NarrowInteger(DType::kU16, "u16", 16),
    NarrowInteger(DType::kU32, "u32", 32),
    NarrowInteger(DType::kU64, "u64", 64),
};

constexpr const DTypeTraits& TraitsOf(DType dtype) {
  return kDTypes.at(static_cast<size_t>(dtype));
}

constexpr DType WideType(DType dtype) { return TraitsOf(dtype).wide; }
constexpr bool IsNarrow(DType dtype) { return WideType(dtype) != dtype; }

constexpr auto EnumNames(DType /*unused*/) {
  std::array<std::string_view, kDTypes.size()> names;
  for (const DTypeTraits& traits : kDTypes)
    names.at(static_cast<size_t>(traits.dtype)) = traits.name;
  return names;
}

template <typename T>
consteval DType DTypeOf() {
  if constexpr (std::is_same_v<T, float>) {
    return DType::kF32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::kF64;
  } else if constexpr (std::is_same_v<T, int32_t>) {
    return DType::kI32;
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return DType::kI64;
  } else {
    static_assert(std::is_same_v<T, bool>);
    return DType::kBool;
  }
}

[[noreturn]] void RefuseNarrowType(DType dtype);

// Calls `function.operator()<T>()` with the C++ type of `dtype`, which must be wide.
template <typename Function>
decltype(auto) DispatchDType(DType dtype, const Function& function) {
  switch (dtype) {
    case DType::kF32:
      return function.template operator()<float>();
    case DType::kF64:
      return function.template operator()<double>();
    case DType::kI32:
      return function.template operator()<int32_t>();
    case DType::kI64:
      return function.template operator()<int64_t>();
    case DType::kBool:
      return function.template operator()<bool>();
    default:
      RefuseNarrowType(dtype);
  }
}

// In a tensor, an element of fewer than 8 bits has the low end of a byte to itself.
inline size_t ByteSize(DType dtype) { return (TraitsOf(dtype).bits + 7) / 8; }
inline bool IsFloat(DType dtype) { return TraitsOf(dtype).category == Category::kFloat; }
inline bool IsInteger(DType dtype) { return TraitsOf(dtype).category == Category::kInteger; }

using Ints = std::vector<int64_t>;
using Shape = Ints;

// Throws on a negative extent, and on a count that no memory could hold.
int64_t ElementCount(std::span<const int64_t> shape);

// The element count of dimensions [begin, end).
int64_t ElementCount(const Shape& shape, int64_t begin, int64_t end);

// NumPy's rule. Empty if the shapes do not broadcast.
std::optional<Shape> BroadcastShapes(const Shape& a, const Shape& b);

// Turns an axis that may count from the end into one in [0, rank), or throws.
int64_t ResolveAxis(int64_t axis, int64_t rank);

// 0, 1, ..., count - 1.
Ints Iota(int64_t count);

// values[order[0]], values[order[1]], ...
Ints Permuted(const Ints& values, const Ints& order);
Ints InversePermutation(const Ints& order);

// "[1,3,224,224]"
std::string ToString(std::span<const int64_t> values);

struct TensorType {
  DType dtype = DType::kF32;
  Shape shape;

  int64_t rank() const { return std::ssize(shape); }
  int64_t element_count() const { return ElementCount(shape); }
  size_t byte_size() const { return element_count() * ByteSize(dtype); }
  bool operator==(const TensorType&) const = default;
};

// These let fmt print the types: "f32" and "f32[1,3]".
std::string_view format_as(DType dtype);
std::string format_as(const TensorType& type);

}  // namespace netparity
