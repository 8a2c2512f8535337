// Element types and shapes. Shapes are always concrete.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace netparity {

enum class DType : std::uint8_t { kF32, kF64, kI32, kI64, kBool };

constexpr std::array<std::string_view, 5> EnumNames(DType /*unused*/) {
  return {"f32", "f64", "i32", "i64", "bool"};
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

size_t ByteSize(DType dtype);
inline bool IsFloat(DType dtype) { return dtype == DType::kF32 || dtype == DType::kF64; }
inline bool IsInteger(DType dtype) { return dtype == DType::kI32 || dtype == DType::kI64; }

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
