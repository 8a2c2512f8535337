// The mistakes that quantisers and converters make, to be made in a copy that is right.
#pragma once

#include "check/copies/copy.h"
#include "check/strength/bugs.h"

namespace netparity {

struct CopyBug {
  // A node of RoundedCopy::graph, by name.
  std::string node;
  Bug bug;
  // The model's nodes, any of which is a right blame.
  std::vector<std::string> at_fault;
};

std::vector<CopyBug> CopyBugs(const RoundedCopy& copy, const Clamps& clamps);

}  // namespace netparity
