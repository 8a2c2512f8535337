// A model with its gradients. Both passes are one plan, so what the forward pass saves stays where,
// and in the layout in which, it was made.
#pragma once

#include <string>
#include <vector>

#include "runtime/context.h"

namespace netparity {

class Training {
 public:
  // Of a model's `outputs`, each gets a gradient; of its `inputs`, each gives one.
  Training(const Graph& model, const std::vector<std::string>& outputs,
           const std::vector<std::string>& inputs, CompileOptions options = {});

  // Any of the model's inputs, or an output's gradient under GradientName(). Each stays until it is
  // fed again.
  void Feed(const NamedTensors& values);
  void Forward() { context_.RunEarly(); }
  // Follows Forward, any number of times.
  void Backward() { context_.RunLate(); }
  // Copies of the model's outputs and, after Backward, of its inputs' gradients.
  NamedTensors Results() const;

  const Plan& plan() const { return context_.plan(); }

 private:
  Context context_;
};

}  // namespace netparity
