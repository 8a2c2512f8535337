// The values of the narrow element types, and their bits.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "graph/tensor.h"

namespace netparity {

// The nearest value of a narrow float, with ties to even. Past the type's range it is the last
// finite one if it `saturates` or has nothing else, and otherwise infinity, or failing that NaN.
inline double RoundedTo(const DTypeTraits& type, double value, bool saturates) {
  // Adding a number so large that its last place is the type's, and taking it off again, rounds.
  constexpr int kBias = 1023;
  constexpr int kMantissaBits = 52;
  constexpr int kBeyondAll = 130;
  const int own =
      static_cast<int>(std::bit_cast<uint64_t>(std::abs(value)) >> kMantissaBits) - kBias;
  const int last_place = std::clamp(own, type.least_exponent, kBeyondAll) - type.mantissa_bits;
  const auto large = std::bit_cast<double>(static_cast<uint64_t>(last_place + kMantissaBits + kBias)
                                           << kMantissaBits);
  double size = (std::abs(value) + large) - large;

  const auto highest = static_cast<double>(type.highest);
  if (type.dtype == DType::kF8E8M0) {
    const auto lowest = static_cast<double>(type.lowest);
    const bool fits = lowest <= std::abs(value) && std::abs(value) <= highest;
    return fits || saturates ? std::clamp(size, lowest, highest) : NAN;
  }
  if (size > highest) {
    size = type.specials == Specials::kInfinityAndNan ? INFINITY : NAN;
    if (saturates || type.specials == Specials::kNone) size = highest;
  }
  if (std::isnan(value) && type.specials == Specials::kNone) return -0.0;
  return size == 0 && type.specials == Specials::kNanForNegativeZero ? 0
                                                                     : std::copysign(size, value);
}

// The value of a narrow integer that has the same low bits.
inline int64_t WrappedTo(const DTypeTraits& type, int64_t value) {
  const int unused = 64 - type.bits;
  const uint64_t raised = static_cast<uint64_t>(value) << unused;
  return type.lowest < 0 ? static_cast<int64_t>(raised) >> unused
                         : static_cast<int64_t>(raised >> unused);
}

// From a narrow type to its wide one, and back.
Tensor Decoded(const Tensor& narrow);
Tensor Encoded(const Tensor& wide, DType narrow);

}  // namespace netparity
