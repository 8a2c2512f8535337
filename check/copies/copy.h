// A candidate that is the model in low precision. With the rounding taken out, what is left must
// pass the check of any other file. That shows faults which are far smaller than the rounding.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "check/copies/clamps.h"
#include "check/copies/partners.h"
#include "formats/model.h"

namespace netparity {

// One place where the copy rounds, and the model does not.
struct Rounding {
  enum class Kind : std::uint8_t {
    kWeights,  // A constant Dequantize, or a literal in 16 bits.
    kCodes,    // A Dequantize of a Quantize.
    kHalves,   // A Confine to 16 bits.
  };

  Kind kind;
  // The name of its result.
  std::string value;
  DType type;
  // The node that it is charged to, by the model's name where that is known.
  std::string layer;
  // For weights.
  std::optional<Partner> partner;
  // Whether it would go if that layer were kept in float. A range that was calibrated stays, for
  // the sake of the layer's neighbours.
  bool goes_with_layer = true;
};

struct RoundedCopy {
  // It means what the file means. Each layer reads dequantised values, and no clamp is left out.
  Graph graph;
  std::vector<Rounding> roundings;
  // For the inputs that are floats, the values that it is meant for.
  ByName<ValueRange> limits;
  // Those among them whose range was calibrated.
  std::set<std::string> calibrated;
  // The nodes whose rounding cannot be taken out.
  std::vector<std::string> stubborn;
  // The layers whose weights were tuned.
  std::vector<std::string> tuned;

  // Whether a value past the range of float16 is still infinite once the rounding is out.
  bool keeps_overflow = true;

  // What `stays` holds for is still rounded.
  Graph Unrounded(const std::function<bool(const Rounding&)>& stays = nullptr) const;
};

// What all the sizes of one pair of files share.
struct CopyMemory {
  Partners partners;
  Clamps clamps;
};

// The form that RoundedCopy::graph starts from.
Graph WithFloatLayers(const Graph& candidate);

// None unless the candidate rounds in some way in which the model does not. Where the model has
// codes or 16-bit values of its own, more of that kind is not excused.
std::optional<RoundedCopy> FindRounding(const Graph& model, const Graph& candidate,
                                        const std::function<NamedTensors()>& inputs,
                                        CopyMemory& memory);

}  // namespace netparity
