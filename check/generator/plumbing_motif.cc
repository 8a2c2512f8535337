#include <cstdint>
#include <utility>
#include <variant>

#include "check/generator/draft.h"

namespace netparity {
namespace {

int64_t PickAxis(Draft& d, Value x) { return d.Pick(0, x.rank() - 1); }

Value Unchanged(Draft& d, Value x) {
  if (!d.OneIn(4))
    return d.Emit(d.PickOf<Op>({Identity{}, Reshape{x.shape()}, WholeSlice(x.shape())}), {x});
  return d.Emit(Dropout{d.PickOf({0.0F, 0.5F})}, {x, d.Given(Tensor::Of({}, {d.Pick(0, 9)}))});
}

Value Viewed(Draft& d, Value x) {
  if (d.OneIn(2)) return d.Reshaped(x, {x.shape()[0], ElementCount(x.shape(), 1, x.rank())});
  Ints order = Iota(x.rank());
  std::swap(order.back(), order[PickAxis(d, x)]);
  return d.Emit(Transpose{order}, {x});
}

Value Cut(Draft& d, Value x) {
  const int64_t axis = PickAxis(d, x);
  const int64_t extent = x.shape()[axis];
  const int64_t size = d.OneIn(8) ? 0 : (extent + 1) / 2;
  return d.Sliced(x, axis, d.Pick(0, extent - size), size);
}

Value Joined(Draft& d, Value x) {
  const int64_t axis = d.OneIn(2) ? PickAxis(d, x) : 0;
  Values parts = {x};
  for (int64_t more = d.Pick(1, 2); more > 0; --more) {
    const Value part = d.OneIn(2) ? d.Like(x.shape()) : d.Emit(PickActivation(d), {x});
    parts.insert(parts.begin() + d.Pick(0, 1), d.OneIn(8) ? d.Sliced(part, axis, 0, 0) : part);
  }
  const Value joined = d.Emit(Concat{axis}, parts);
  // These may work in place, on the whole or on a part that lives inside it.
  if (d.OneIn(3)) d.Emit(PickActivation(d), {d.PickOf({joined, x})});
  return joined;
}

// The same node again, perhaps with one attribute changed.
Value Twin(Draft& d, Value x) {
  const Node& node = x.producer();
  if (!node.is_computed()) return x;
  Op op = node.op();
  if (d.OneIn(3)) {
    if (auto* unary = std::get_if<Unary>(&op)) unary->alpha -= 0.25F;
    if (auto* conv = std::get_if<Conv>(&op)) ++conv->window.pads_end[0];
    if (auto* norm = std::get_if<BatchNorm>(&op)) norm->epsilon += 0.5F;
  }
  return d.Emit(op, node.inputs());
}

Value Summed(Draft& d, Value x) { return d.Add(x, d.Like(x.shape())); }

Value Activated(Draft& d, Value x) { return d.Emit(PickActivation(d), {x}); }

Value Summarized(Draft& d, Value x) {
  // An even size falls back to the reference, which puts copies in the middle of the graph.
  if (d.OneIn(3)) return d.Emit(Lrn{d.Pick(2, 3), 0.1F, 0.75F}, {x});
  if (d.OneIn(2)) return d.Emit(Softmax{PickAxis(d, x)}, {x});
  return d.Sub(
      x, d.Emit(Reduce{d.PickOf({ReduceKind::kMean, ReduceKind::kMax}), {PickAxis(d, x)}}, {x}));
}

}  // namespace

Value PlumbingMotif(Draft& d, Value x) {
  if (x.rank() == 0) return x;
  return d.PickOf<Motif>(
      {Activated, Summed, Unchanged, Viewed, Cut, Joined, Joined, Twin, Summarized})(d, x);
}

}  // namespace netparity
