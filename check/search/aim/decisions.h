// The places where a graph behaves differently for different values, and which of their sides the
// inputs have reached.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/builder.h"

namespace netparity::search {

enum class Side : std::uint8_t { kBelow, kAt, kAbove };

// It is taken on a level: its operand, less its other operand if it has one.
struct Decision {
  enum class Form : std::uint8_t {
    kThreshold,
    kWholeNumber,  // The level is at a threshold wherever it is `threshold` past a whole number.
    kTie,          // The level is how far the largest value leads the next.
  };

  const Node* node;
  double threshold = 0;
  // Those that are worth reaching.
  std::vector<Side> sides;
  // A branch chooses between two formulas. The rest are hazards, such as an overflow.
  bool is_branch = false;
  size_t operand = 0;
  bool has_other = false;
  Form form = Form::kThreshold;

  // The same for a decision that does the same elsewhere.
  std::string Signature() const;
  // From the node's operands, in floating point.
  Value BuildLevel(Builder& b, const Values& operands) const;
  double EdgeNear(double level) const;
  Side SideOf(double level) const;
  // "the operand of act is above 6"
  std::string Describe(Side side) const;
};

// The node must not be fused.
std::vector<Decision> DecisionsOf(const Node& node);

// The rows in which a table of the model differs most from the candidate's, each as a decision on
// its index.
std::vector<Decision> DifferingRows(const Graph& model, const Graph& candidate);

// Decisions are known by their sources, so what one size has reached counts for all.
class Coverage {
 public:
  void Watch(const Node& node, const Tensors& operands, bool is_candidate);
  bool HasReached(const Decision& decision, Side side, bool is_candidate) const;

 private:
  std::map<std::string, std::array<bool, 3>> reached_;
};

}  // namespace netparity::search
