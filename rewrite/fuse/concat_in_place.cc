// Marks a Concat whose operands can be written straight into its result, which saves copying them.
// Kernels write dense tensors, so each operand must be one run of the result's memory.

#include <algorithm>
#include <cstdint>

#include "rewrite/rule.h"

namespace netparity {
namespace {

Outcome ConcatInPlace(const Node& root) {
  if (!root.Is<Concat>() || root.As<Concat>().in_place) return NoMatch();
  const int64_t axis = root.As<Concat>().axis;
  const Shape& shape = root.output().shape();
  const int64_t rank = root.output().rank();
  // Images lie channels-last.
  const bool joins_channels = axis == 1 && rank > 3 && ElementCount(shape, 2, rank) > 1;
  if (ElementCount(shape, 0, axis) > 1 || joins_channels)
    return Declined("its operands are interleaved in memory");
  if (std::ranges::none_of(root.inputs(),
                           [](Value value) { return value.producer().is_computed(); }))
    return Declined("no kernel writes its operands");
  return Replace({&root}, [&root, axis](Builder& b) {
    return b.Emit(Concat{axis, /*in_place=*/true}, root.inputs());
  });
}

[[maybe_unused]] const bool kRegistered = RegisterPass(
    {.name = "ConcatInPlace",
     .description = "has kernels write the operands of a concatenation straight into its result",
     .backend = "onednn",
     .run = ApplyEverywhere(ConcatInPlace)});

}  // namespace
}  // namespace netparity
