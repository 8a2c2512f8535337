// Places where two graphs do the same, although their values there may differ because of a fault
// further up. A fault lies between the last values that match and the next anchor.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/candidates/structure.h"

namespace netparity {

// Where the candidate reads `theirs`, the model reads `ours`.
struct Anchor {
  Value ours;
  Value theirs;
  // The two readers. Null for an output.
  const Node* our_reader = nullptr;
  const Node* their_reader = nullptr;
  size_t their_operand = 0;
  std::string output;
};

// Follows equal operators back from the outputs, and from weights that each graph uses once.
std::vector<Anchor> FindAnchors(const Graph& model, const Graph& candidate,
                                const Structure& structure);

// Whether the operator and its constants are the same.
bool DoTheSame(const Node& ours, const Node& theirs, const Structure& structure);

}  // namespace netparity
