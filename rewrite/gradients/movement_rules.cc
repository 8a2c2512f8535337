#include <cstdint>

#include "graph/gradient_formulas.h"
#include "rewrite/gradients/tape.h"

namespace netparity {

bool PullBackMovement(Builder& b, Tape& tape, const Node& node, Value dy) {
  const Value x = node.input(0);
  if (IsOneOf<Identity, Reshape>(node.op())) {
    tape.Add(x, [&] { return b.Reshaped(dy, x.shape()); });
  } else if (node.Is<Transpose>()) {
    tape.Add(x, [&] { return b.Transposed(dy, InversePermutation(node.As<Transpose>().order)); });
  } else if (node.Is<Expand>()) {
    tape.Add(x, [&] { return SumToShape(b, dy, x.shape()); });
  } else if (node.Is<Slice>()) {
    tape.AddSlice(x, node.As<Slice>(), dy);
  } else if (node.Is<Pad>() && !tape.Needs(node.input(1))) {
    tape.Add(x, [&] {
      return b.Emit(Slice{node.As<Pad>().before, Ints(x.rank(), 1), x.shape()}, {dy});
    });
  } else if (node.Is<Concat>()) {
    const int64_t axis = node.As<Concat>().axis;
    int64_t start = 0;
    for (const Value part : node.inputs()) {
      tape.Add(part, [&] { return b.Sliced(dy, axis, start, part.shape()[axis]); });
      start += part.shape()[axis];
    }
  } else {
    return false;
  }
  return true;
}

}  // namespace netparity
