// Operators that slide a window over [batch, channels, spatial...], with 1 to 3 spatial axes.
#pragma once

#include "graph/ops/common.h"
#include "graph/ops/elementwise.h"

namespace netparity {

// One entry for each spatial axis. A list left empty gets its default when the node is added.
struct Window {
  Ints strides;
  Ints dilations;  // 1 is dense.
  Ints pads_begin;
  Ints pads_end;

  void Fields(FieldVisitor& visit);
  void FillDefaults(int64_t spatial_rank);
  void Check(const Ints& kernel) const;
  // How far a kernel of `size` taps reaches along `axis`.
  int64_t Reach(size_t axis, int64_t size) const { return ((size - 1) * dilations[axis]) + 1; }
  // Which element of the unpadded input a tap of window `index` reads.
  int64_t Position(size_t axis, int64_t index, int64_t tap) const {
    return (index * strides[axis]) - pads_begin[axis] + (tap * dilations[axis]);
  }
  bool operator==(const Window&) const = default;
};

// (x, weights [out, in / groups, kernel...], [bias [out]], post-op operands...). Pads with zeros.
struct Conv {
  static constexpr std::string_view kName = "Conv";
  Window window;
  int64_t groups = 1;
  bool has_bias = false;
  PostOps post_ops;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Conv&) const = default;
};

// (x, weights [in, out / groups, kernel...], [bias [out]], post-op operands...). Each input element
// adds a copy of the kernel to the result; the pads crop that, and `extension` lengthens its end.
struct ConvTranspose {
  static constexpr std::string_view kName = "ConvTranspose";
  Window window;
  Ints extension;
  int64_t groups = 1;
  bool has_bias = false;
  PostOps post_ops;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const ConvTranspose&) const = default;
};

enum class PoolKind : std::uint8_t { kMax, kAverage };

constexpr auto EnumNames(PoolKind /*unused*/) {
  return std::to_array<std::string_view>({"max", "average"});
}

// Padding never wins a maximum. Every window must hold at least one real element.
struct Pool {
  static constexpr std::string_view kName = "Pool";
  PoolKind kind = PoolKind::kMax;
  Ints kernel;
  Window window;
  // Whether an average divides by the padding too.
  bool count_padding = false;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Pool&) const = default;
};

// The dimensions after batch and channels.
inline Ints SpatialExtents(const Shape& shape) { return {shape.begin() + 2, shape.end()}; }

}  // namespace netparity
