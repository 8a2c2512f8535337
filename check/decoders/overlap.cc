#include "check/decoders/overlap.h"

#include <cmath>

#include "check/decoders/player.h"
#include "check/numerics/compare.h"

namespace netparity {

std::optional<Overlap> OverlapOf(const Tensor& got, const Tensor& expected, const Placing& at) {
  if (got.type().rank() != expected.type().rank() || at.first() >= at.end()) return std::nullopt;
  Overlap overlap = {got, expected};
  bool has_tokens = false;
  for (int64_t axis = 0; axis < got.type().rank(); ++axis) {
    const int64_t ours = got.shape()[axis];
    const int64_t theirs = expected.shape()[axis];
    const auto keep = [&](int64_t start, int64_t first, int64_t count) {
      overlap = {Stretch(overlap.got, axis, start, count),
                 Stretch(overlap.expected, axis, first, count)};
    };
    if (theirs == at.length && ours == at.past + at.count) {
      keep(at.left, 0, at.end());
      has_tokens = true;
    } else if (theirs == at.length && (ours == at.count || ours == at.batch * at.count)) {
      keep(ours - at.count + at.left + at.first() - at.past, at.first(), at.end() - at.first());
      has_tokens = true;
    } else if (ours == theirs || ours == at.batch * theirs) {
      keep(ours - theirs, 0, theirs);
    } else {
      return std::nullopt;
    }
  }
  return has_tokens ? std::optional(overlap) : std::nullopt;
}

double RelativeError(const Tensor& got, const Tensor& expected) {
  const Tensor ours = got.ConvertedTo(DType::kF64);
  const Tensor theirs = expected.ConvertedTo(DType::kF64);
  double errors = 0;
  double squares = 0;
  for (size_t i = 0; const double b : theirs.values<double>()) {
    const double a = ours.values<double>()[i++];
    if (IsOrdinary(a) && IsOrdinary(b)) {
      errors += (a - b) * (a - b);
      squares += b * b;
    } else if (IsOrdinary(a) || IsOrdinary(b) || (a < 0) != (b < 0) ||
               std::isnan(a) != std::isnan(b)) {
      return INFINITY;
    }
  }
  return errors == 0 ? 0 : std::sqrt(errors / squares);
}

}  // namespace netparity
