// Finds, for a constant in low precision, the model's constant that it was rounded from. That may
// lie transposed or reshaped, or have had a batch norm folded into it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "graph/graph.h"

namespace netparity {

struct Partner {
  // In the shape of the rounded one.
  Tensor value;
  // The model's node that reads it, and the one whose weights it holds. They are mostly the same.
  std::string node;
  std::string layer;
  // The mean square of the difference, over that of the value.
  double noise;
  // If so it is near, but no rounding of this. Methods such as GPTQ move weights so on purpose.
  bool is_tuned = false;
};

// It remembers large constants, and so serves all the sizes of one pair of files.
class Partners {
 public:
  // Comes before the constants of each size. The model outlives their search.
  void Begin(const Graph& model);

  // Of the result of a constant Dequantize.
  std::optional<Partner> OfCodes(Value real, bool has_half_scales);
  // Of a literal with the values of a 16-bit type, or else one that may have been computed from
  // such. None also if the model has those very values.
  std::optional<Partner> OfHalves(Value literal, DType dtype, bool may_be_derived);

 private:
  struct Rounded;
  struct Known {
    // They keep the addresses in the key from being used again.
    Tensors ingredients;
    std::optional<Partner> partner;
  };

  std::optional<Partner> Remembered(Value value, const std::string& kind,
                                    const std::function<Rounded()>& describe);
  std::optional<Partner> Search(const Rounded& rounded);
  const Graph& Folded();

  const Graph* model_ = nullptr;
  // The model with its batch norms folded, once that is needed.
  std::optional<Graph> folded_;
  std::map<std::string, Known> known_;
};

}  // namespace netparity
