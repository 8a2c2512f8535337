// Operators that rescale values by statistics. Channels are always axis 1.
#pragma once

#include "graph/ops/common.h"

namespace netparity {

// (x, scale, bias, mean, variance) -> scale * (x - mean) / sqrt(variance + epsilon) + bias.
struct BatchNorm {
  static constexpr std::string_view kName = "BatchNorm";
  float epsilon = 1e-5F;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const BatchNorm&) const = default;
};

// (x, scale, bias) -> (y, mean, variance): BatchNorm by the batch's own mean and biased variance.
struct BatchNormTraining {
  static constexpr std::string_view kName = "BatchNormTraining";
  float epsilon = 1e-5F;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const BatchNormTraining&) const = default;
};

// (x, scale, bias): each sample's channels are normalised in `groups` groups, and then scaled and
// shifted one by one.
struct GroupNorm {
  static constexpr std::string_view kName = "GroupNorm";
  int64_t groups = 1;
  float epsilon = 1e-5F;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const GroupNorm&) const = default;
};

// (x, scale, bias), normalised along the last axis.
struct LayerNorm {
  static constexpr std::string_view kName = "LayerNorm";
  float epsilon = 1e-5F;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const LayerNorm&) const = default;
};

// x / (bias + alpha / size * sum of squares over `size` channels)^beta. An even window reaches
// one channel further up than down.
struct Lrn {
  static constexpr std::string_view kName = "Lrn";
  int64_t size = 1;
  float alpha = 0;
  float beta = 0;
  float bias = 1;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Lrn&) const = default;
};

// exp(x), scaled to sum to 1 along `axis`; or the logarithm of that.
struct Softmax {
  static constexpr std::string_view kName = "Softmax";
  int64_t axis = 0;
  bool log = false;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const Softmax&) const = default;
};

}  // namespace netparity
