// Blame for what no graph shows: nodes that were folded as a file was read, and an import that
// failed.
#pragma once

#include <string>
#include <vector>

#include "check/result.h"
#include "formats/trace.h"

namespace netparity {

// The nodes, followed by the folded nodes behind them whose values no such node of the candidate
// reads.
std::vector<std::string> WithFoldedCauses(std::vector<std::string> nodes, const Trace& model,
                                          const Trace& candidate);

// A node of the model, and the one that stands for it in the candidate.
using NodePair = std::pair<std::string, std::string>;
// Those whose results have other shapes, in the candidate's order.
std::vector<NodePair> ShapePartings(const Trace& model, const Trace& candidate);

// For a candidate whose import failed: the first node at which its shapes part from the model's. It
// names no node if the candidate refused the inputs themselves.
Blame BlameRefusal(const Trace& model, const Trace& candidate, const std::string& error);

// Names a node in a loop's body once, with the first trip at which it is among these. The node of
// the main graph that a body belongs to comes before that body's nodes.
std::vector<std::string> WithOwners(const std::vector<std::string>& nodes, const Trace& trace);

}  // namespace netparity
