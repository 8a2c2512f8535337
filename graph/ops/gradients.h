// The gradients that other operators cannot spell, or only slowly.
#pragma once

#include <cstdint>
#include <string_view>

#include "graph/ops/spatial.h"

namespace netparity {

// (x, dy) -> the gradient of a Conv's weights. That of its input is a ConvTranspose.
struct ConvWeightGradient {
  static constexpr std::string_view kName = "ConvWeightGradient";
  Window window;
  int64_t groups = 1;
  Ints kernel;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const ConvWeightGradient&) const = default;
};

// (x, dy) -> dx.
struct PoolGradient {
  static constexpr std::string_view kName = "PoolGradient";
  Pool pool;
  // Whether each of a window's tied maxima gets all of dy, as in Caffe2. Otherwise the first does.
  bool all_ties = false;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const PoolGradient&) const = default;
};

// (x, scale, mean, variance, dy) -> (dx, dscale, dbias), of the BatchNormTraining that gave those
// statistics.
struct BatchNormGradient {
  static constexpr std::string_view kName = "BatchNormGradient";
  float epsilon = 1e-5F;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const BatchNormGradient&) const = default;
};

}  // namespace netparity
