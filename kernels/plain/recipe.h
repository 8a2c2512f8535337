#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace netparity::plain {

// How a constant of a graph is computed from that graph's Constant nodes. It outlives the graph.
class Recipe {
 public:
  explicit Recipe(Value constant);

  const Tensors& ingredients() const { return ingredients_; }
  // Equal for two recipes that do the same to their ingredients.
  std::string Text() const;

  // Computes in float64, and leaves it to the caller to round the result, once.
  Tensor Follow(const Tensors& ingredients) const;

 private:
  // Values are numbered in the order in which the steps give them.
  struct Step {
    // An Input stands for the next ingredient.
    Op op;
    Ints operands;
    std::string description;
  };

  Tensors ingredients_;
  std::vector<Step> steps_;
  int64_t result_;
};

// In its own type.
Tensor EvaluateConstant(Value value);
// Without that last rounding.
Tensor EvaluateConstantInFloat64(Value value);

}  // namespace netparity::plain
