#include "kernels/layout.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace netparity {
namespace {

Ints WithoutUnitAxes(Ints axes, const Shape& shape) {
  std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
  return axes;
}

}  // namespace

Layout Layout::ChannelsLast(int64_t rank) {
  Layout layout = RowMajor(rank);
  if (rank > 2) std::rotate(layout.order.begin() + 1, layout.order.begin() + 2, layout.order.end());
  return layout;
}

Ints Layout::Strides(const Shape& shape) const {
  Ints strides(shape.size());
  int64_t stride = 1;
  for (const int64_t axis : std::views::reverse(order)) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

bool Layout::SameAs(const Layout& other, const Shape& shape) const {
  return ElementCount(shape) == 0 ||
         WithoutUnitAxes(order, shape) == WithoutUnitAxes(other.order, shape);
}

Layout Layout::Trailing(int64_t rank) const {
  const int64_t dropped = std::ssize(order) - rank;
  Layout layout;
  for (const int64_t axis : order) {
    if (axis >= dropped) layout.order.push_back(axis - dropped);
  }
  return layout;
}

Layout Layout::AfterTranspose(const Ints& transpose_order) const {
  return {Permuted(InversePermutation(transpose_order), order)};
}

std::optional<Layout> Layout::AfterReshape(const Shape& from, const Shape& to) const {
  if (SameAs(RowMajor(std::ssize(from)), from)) return RowMajor(std::ssize(to));

  // Each new axis must step evenly through the memory. Going outwards, it takes a part of a run
  // of old axes that lie one directly outside the other.
  const Ints from_strides = Strides(from);
  Ints old_axes = WithoutUnitAxes(Iota(std::ssize(from)), from);
  Ints strides(to.size());
  int64_t stride = 1;
  int64_t left_in_run = 1;
  for (size_t axis = to.size(); axis-- > 0;) {
    while (left_in_run % to[axis] != 0) {
      const int64_t next = old_axes.back();
      old_axes.pop_back();
      if (left_in_run == 1) stride = from_strides[next];
      if (from_strides[next] != stride * left_in_run) return std::nullopt;
      left_in_run *= from[next];
    }
    strides[axis] = stride;
    stride *= to[axis];
    left_in_run /= to[axis];
  }
  Layout layout = RowMajor(std::ssize(to));
  std::ranges::stable_sort(layout.order, std::greater(), [&](int64_t a) { return strides[a]; });
  return layout;
}

int64_t Offset(const Ints& coordinates, const Ints& strides) {
  return std::inner_product(strides.begin(), strides.end(), coordinates.begin(), int64_t{0});
}

std::string format_as(const Layout& layout) {
  std::string letters;
  for (const int64_t axis : layout.order) letters += static_cast<char>('a' + axis);
  return letters;
}

}  // namespace netparity
