// Operators on integers' bits.

#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

template <BinaryKind kKind>
Values LowerBitwise(const Site& site) {
  return {site.b.Apply(kKind, site.input(0), site.input(1))};
}

Values LowerBitwiseNot(const Site& site) {
  return {With(site.b, BinaryKind::kXor, site.input(), -1)};
}

Values LowerBitShift(const Site& site) {
  Require(site.attributes.Has("direction"), "the attribute direction is missing");
  return site.attributes.Choice("direction", {"LEFT", "RIGHT"}) == "LEFT"
             ? LowerBitwise<BinaryKind::kShiftLeft>(site)
             : LowerBitwise<BinaryKind::kShiftRight>(site);
}

}  // namespace

std::span<const Operator> BitOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"BitShift", 2, LowerBitShift},
      {"BitwiseAnd", 2, LowerBitwise<BinaryKind::kAnd>},
      {"BitwiseNot", 1, LowerBitwiseNot},
      {"BitwiseOr", 2, LowerBitwise<BinaryKind::kOr>},
      {"BitwiseXor", 2, LowerBitwise<BinaryKind::kXor>},
  });
  return kOperators;
}

}  // namespace netparity::onnx
