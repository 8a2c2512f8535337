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

enum class DType : std::uint8_t { kF32, kF64, kI32, kI64, kBool };

enum class Category : std::uint8_t { kFloat, kInteger, kBool };

struct DTypeTraits {
  DType dtype;
  std::string_view name;
  Category category;
  int bits;
  // Of the finite values. A long double holds every int64.
  long double lowest;
  long double highest;
};

template <typename T>
consteval DTypeTraits MakeTraits(DType dtype, std::string_view name, Category category) {
  using Limits = std::numeric_limits<T>;
  return {dtype, name, category, 8 * sizeof(T), Limits::lowest(), Limits::max()};
}

inline constexpr std::array kDTypes = {
    MakeTraits<float>(DType::kF32, "f32", Category::kFloat),
    MakeTraits<double>(DType::kF64, "f64", Category::kFloat),
    MakeTraits<int32_t>(DType::kI32, "i32", Category::kInteger),
    MakeTraits<int64_t>(DType::kI64, "i64", Category::kInteger),
    MakeTraits<bool>(DType::kBool, "bool", Category::kBool),
};

constexpr const DTypeTraits& TraitsOf(DType dtype) {
  return *std::ranges::find(kDTypes, dtype, &DTypeTraits::dtype);
}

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

// Calls `function.operator()<T>()` with the C++ type of `dtype`.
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
      break;
  }
  return function.template operator()<bool>();
}

inline size_t ByteSize(DType dtype) { return TraitsOf(dtype).bits / 8; }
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
