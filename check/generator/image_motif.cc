#include <cmath>

#include "check/generator/draft.h"

namespace netparity {
namespace {

Value Convolved(Draft& d, Value x, int64_t out, int64_t kernel, const Conv& op = {}) {
  const int64_t depth = x.shape()[1] / op.groups;
  const double limit = std::sqrt(3.0 / static_cast<double>(depth * kernel * kernel));
  return d.Emit(op, {x, d.NewConstant({out, depth, kernel, kernel}, -limit, limit)});
}

Value Shuffled(Draft& d, Value x) {
  const Shape& shape = x.shape();
  const Value both = d.Emit(Concat{1}, {x, d.Emit(PickActivation(d), {x})});
  const Value groups = d.Reshaped(both, {shape[0], 2, shape[1], shape[2], shape[3]});
  const Value shuffled = d.Reshaped(d.Transposed(groups, {0, 2, 1, 3, 4}), both.shape());
  return Convolved(d, d.Sliced(shuffled, 1, d.Pick(0, 1) * shape[1], shape[1]), 16, 1);
}

Value MirroredAndConvolved(Draft& d, Value x) {
  if (d.OneIn(2)) x = d.Emit(Concat{1}, {x, d.Emit(PickActivation(d), {x})});
  const int64_t axis = d.Pick(2, 3);
  Ints lines = Iota(x.shape()[axis]);
  lines.insert(lines.begin(), 1);
  x = d.Emit(Gather{axis}, {x, d.Literal(Tensor::Of({std::ssize(lines)}, lines))});
  const int64_t dilation = d.Pick(1, 2);
  return Convolved(d, x, x.shape()[1], 3,
                   {.window = {.dilations = {dilation, dilation}}, .groups = d.PickOf({1, 1, 8})});
}

Value NormedAndActivated(Draft& d, Value x) {
  const Shape channels = {x.shape()[1]};
  const Value normed = d.Emit(GroupNorm{d.PickOf<int64_t>({4, channels[0]})},
                              {x, d.Parameter(channels), d.Parameter(channels)});
  return d.Emit(PickActivation(d), {normed});
}

Value Mixed(Draft& d, Value x) {
  const Window window = {.strides = {d.Pick(1, 2), 1}, .pads_begin = {1, d.Pick(0, 1)}};
  const int64_t channels = x.shape()[1];
  return d.OneIn(2) ? d.Emit(Pool{PoolKind::kMax, {3, 3}, window}, {x})
                    : Convolved(d, x, channels, 3, {.window = window, .groups = channels});
}

}  // namespace

Value ImageMotif(Draft& d, Value /*x*/) {
  // Only a large image runs in bands.
  if (d.OneIn(16))
    return Convolved(d, Mixed(d, Convolved(d, d.NewInput({1, 3, 130, 16}), 32, 1)), 1, 1);
  const Value image = Convolved(d, d.NewInput({1, 3, 13, 14}), d.PickOf({32, 32, 24}), 1);
  return d.PickOf<Motif>({Shuffled, MirroredAndConvolved, NormedAndActivated, Mixed})(d, image);
}

}  // namespace netparity
