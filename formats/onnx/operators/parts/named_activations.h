// Activations that a recurrent layer or a fused one names in an attribute.
#pragma once

#include <span>

#include "graph/builder.h"

namespace netparity::onnx {

struct NamedActivation {
  std::string name;
  float alpha = 0;
  float beta = 0;

  // Takes as many as it needs from the start of each list, which is alpha and then beta. Where a
  // list is empty, the operator of that name gives the default. Throws if the name is unknown.
  static NamedActivation Read(const std::string& name, std::span<const float>& alphas,
                              std::span<const float>& betas);

  Value Apply(Builder& b, Value x) const;
};

}  // namespace netparity::onnx
