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

  // Whether each row of the result, along its first axis, comes from that row of the ingredients.
  // Unpacking codes is such a recipe, and takes many times their memory if it is done at once.
  bool GoesByRows() const { return !RowWiseSteps().empty(); }
  Tensor FollowRows(const Tensors& ingredients, int64_t first, int64_t count) const;

 private:
  // Values are numbered in the order in which the steps give them.
  struct Step {
    // An Input stands for the next ingredient.
    Op op;
    Ints operands;
    std::string description;
    // Of its first result.
    Shape shape;
  };

  // For each step, whether it has the result's rows. Empty unless the recipe goes by rows.
  std::vector<bool> RowWiseSteps() const;

  Tensors ingredients_;
  std::vector<Step> steps_;
  int64_t result_;
};

// In its own type.
Tensor EvaluateConstant(Value value);
// Without that last rounding.
Tensor EvaluateConstantInFloat64(Value value);

}  // namespace netparity::plain
