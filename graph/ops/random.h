// Random numbers as a pure function of a seed, so that both sides of a check draw the same.
#pragma once

#include "graph/ops/common.h"

namespace netparity {

// The input of a model with random operators that seeds them all. It is an i64 scalar.
inline constexpr std::string_view kRandomSeed = "random_seed";

// (seed) -> float32 values from [0, 1), or from the standard normal distribution. Draws of one
// `stream` are equal, and those of two are independent.
struct RandomDraw {
  static constexpr std::string_view kName = "RandomDraw";
  bool is_normal = false;
  Shape shape;
  int64_t stream = 0;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  void Fill(int64_t seed, std::span<float> values) const;
  bool operator==(const RandomDraw&) const = default;
};

}  // namespace netparity
