// The mistakes that show only on some inputs, or only at some sizes.
#pragma once

#include <string>
#include <vector>

#include "check/result.h"
#include "check/search/inputs/domains.h"
#include "check/strength/bugs.h"

namespace netparity {

struct ConditionalBug {
  // A pass or a kernel.
  Culprit culprit;
  // Of the model for a pass, and of its rewrite for a kernel.
  const Node* node;
  Bug bug;
};

// `larger` is the model at larger sizes, or the model itself if it has only these. A bound that the
// domains can never reach is not dropped.
std::vector<ConditionalBug> ConditionalBugs(const Graph& model, const Graph& larger,
                                            const Graph& rewritten, const search::Domains& domains,
                                            uint64_t seed);

}  // namespace netparity
