// The graph's text form, described in docs/formats.md. Parsing what was printed gives the same
// graph, to the bit.
//
//   netparity graph 1
//   x = Input f32[1,3,8,8]
//   w = Constant f32[1,3,1,1] {0.5, -1, 2}
//   c = Conv(x, w) {strides=[2,2]}
//   r = Unary(c) {kind=relu}
//   return y = r
#pragma once

#include <string>
#include <string_view>

#include "graph/graph.h"

namespace netparity {

// A text starts with these words, then its version.
inline constexpr std::string_view kGraphTextMagic = "netparity graph";
inline constexpr int kGraphTextVersion = 1;

std::string PrintGraph(const Graph& graph);

// The operator's name and all its attributes that are not at their defaults.
std::string PrintOp(const Op& op);

// One node's line, without a constant's values.
std::string PrintNode(const Node& node);

// Verifies the graph. An error gives the line. Without a first line of its own, the text is taken
// to be of the current version, which suits literals in tests.
Graph ParseGraph(std::string_view text);

}  // namespace netparity
