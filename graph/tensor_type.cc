#include "graph/tensor_type.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "graph/error.h"
#include "graph/support/limits.h"

namespace netparity {

void RefuseNarrowType(DType dtype) {
  Fail("a graph has no values of {}; it carries them in {}", dtype, WideType(dtype));
}

int64_t ElementCount(std::span<const int64_t> shape) {
  // Leaves room to multiply a count by an element size, or add a few, without overflow.
  constexpr int64_t kMaxElements = int64_t{1} << 48;
  int64_t count = 1;
  bool empty = false;
  for (const int64_t extent : shape) {
    if (extent < 0) Fail("shape {} has a negative dimension", ToString(shape));
    if (extent > kMaxElements / count) Fail("shape {} is too large", ToString(shape));
    empty = empty || extent == 0;
    count *= std::max<int64_t>(extent, 1);
  }
  return empty ? 0 : count;
}

int64_t ElementCount(const Shape& shape, int64_t begin, int64_t end) {
  return ElementCount(std::span(shape).subspan(begin, end - begin));
}

std::optional<Shape> BroadcastShapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  const size_t offset = result.size() - shorter.size();
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& extent = result[offset + i];
    if (extent == 1) extent = shorter[i];
    if (shorter[i] != 1 && shorter[i] != extent) return std::nullopt;
  }
  return result;
}

int64_t ResolveAxis(int64_t axis, int64_t rank) {
  Require(-rank <= axis && axis < rank, "no axis {} in a tensor of rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Ints Iota(int64_t count) {
  RequireRoom(static_cast<double>(count) * sizeof(int64_t), "a list of positions");
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

Ints Permuted(const Ints& values, const Ints& order) {
  Ints result;
  result.reserve(order.size());
  for (const int64_t index : order) result.push_back(values[index]);
  return result;
}

Ints InversePermutation(const Ints& order) {
  Ints inverse(order.size());
  for (int64_t i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

std::string ToString(std::span<const int64_t> values) {
  return fmt::format("[{}]", fmt::join(values, ","));
}

std::string_view format_as(DType dtype) { return TraitsOf(dtype).name; }

std::string format_as(const TensorType& type) {
  return fmt::format("{}{}", type.dtype, ToString(type.shape));
}

}  // namespace netparity
