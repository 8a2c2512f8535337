// What the norms make of a channel's sums. oneDNN's own keep theirs in float32, which loses digits
// on a large image.
#pragma once

#include <cmath>

#include "kernels/simd/lines.h"

namespace netparity::cpu {

struct Moments {
  // From the sums of x and of x * (x - pivot). `share` is 1 over their number of terms.
  Moments(double sum, double product, float pivot, double share)
      : mean(sum * share),
        // Rounding can leave that of a constant channel a little below 0.
        variance(std::abs((product * share) - (mean * (mean - pivot)))) {}

  // The constant makes up for what the centre lost by rounding. An infinite scale would turn that
  // into NaN.
  simd::Standardization Standardization(float epsilon, float scale = 1, float shift = 0) const {
    const auto centre = static_cast<float>(mean);
    const double factor = scale / std::sqrt(variance + epsilon);
    const double lost = std::isfinite(factor) ? (mean - centre) * factor : 0;
    return {centre, static_cast<float>(factor), static_cast<float>(shift - lost)};
  }

  double mean;
  double variance;
};

}  // namespace netparity::cpu
