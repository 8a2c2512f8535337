// The order in which a dense tensor's axes lie in memory. Graphs know nothing of layouts; backends
// choose them and the runtime converts between them.
#pragma once

#include <optional>
#include <string>

#include "graph/tensor_type.h"

namespace netparity {

struct Layout {
  // The axes, outermost first.
  Ints order;

  static Layout RowMajor(int64_t rank) { return {Iota(rank)}; }
  // Axis 1 innermost.
  static Layout ChannelsLast(int64_t rank);

  // In elements, for each logical axis.
  Ints Strides(const Shape& shape) const;
  // Whether both put every element in the same place. Axes of extent 1 have no say.
  bool SameAs(const Layout& other, const Shape& shape) const;
  // The layout of the last `rank` axes alone, which suits an operand that broadcasts.
  Layout Trailing(int64_t rank) const;

  // The layouts under which the same memory holds the result of an operator. Not every reshape has
  // one; all do from row-major.
  Layout AfterTranspose(const Ints& transpose_order) const;
  std::optional<Layout> AfterReshape(const Shape& from, const Shape& to) const;

  bool operator==(const Layout&) const = default;
};

// Where the element with these coordinates lies.
int64_t Offset(const Ints& coordinates, const Ints& strides);

// A letter for each axis, as oneDNN writes it: channels-last is "acdb".
std::string format_as(const Layout& layout);

}  // namespace netparity
