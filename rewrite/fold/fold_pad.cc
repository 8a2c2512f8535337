// Conv(Pad(x)) or Pool(Pad(x)) => the same with wider padding of its own, where the two mean the
// same.

#include <algorithm>
#include <cmath>
#include <variant>

#include "rewrite/matching.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

bool HasPadding(const Window& window) {
  const Ints none(window.strides.size());
  return window.pads_begin != none || window.pads_end != none;
}

Outcome FoldPad(const Node& root) {
  if (!IsOneOf<Conv, Pool>(root.op()) || !root.input(0).producer().Is<Pad>() ||
      root.input(0).is_constant())
    return NoMatch();
  const Node& pad = root.input(0).producer();
  const auto& [before, after] = pad.As<Pad>();
  if (before[0] + before[1] + after[0] + after[1] > 0)
    return Declined("it pads the batch or the channels");
  if (pad.input(0).type().element_count() == 0) return Declined("its input is empty");

  Op op = root.op();
  auto* pool = std::get_if<Pool>(&op);
  Window& window = pool != nullptr ? pool->window : std::get<Conv>(op).window;
  const bool is_maximum = pool != nullptr && pool->kind == PoolKind::kMax;
  if (ScalarOf(pad.input(1)) != (is_maximum ? -INFINITY : 0))
    return Declined(is_maximum ? "a max-pool pads with -infinity" : "it does not pad with zeros");
  if (pool != nullptr && !is_maximum) {
    if (!pool->count_padding && HasPadding(window))
      return Declined("the pool's own padding does not count in its average");
    pool->count_padding = true;
  }
  const Ints kernel = pool != nullptr ? pool->kernel : SpatialExtents(root.input(1).shape());
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    window.pads_begin[axis] += before[axis + 2];
    window.pads_end[axis] += after[axis + 2];
    // A dilated window can also straddle a small image.
    const bool may_miss =
        std::max(window.pads_begin[axis], window.pads_end[axis]) >= kernel[axis] ||
        (pool != nullptr && window.dilations[axis] > 1);
    if (may_miss) return Declined("a window could hold only padding");
  }
  Values operands = root.inputs();
  operands[0] = pad.input(0);
  return Replace({&pad, &root}, [=](Builder& b) { return b.Emit(op, operands); });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "FoldPad",
                  .description = "moves a Pad into the convolution or pool that reads it",
                  .run = ApplyEverywhere(FoldPad)});

}  // namespace
}  // namespace netparity
