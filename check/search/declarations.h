// Compares what two files declare. A candidate may accept more than its model, and never less.
#pragma once

#include <vector>

#include "check/result.h"
#include "formats/model.h"

namespace netparity::search {

// The outputs that the candidate declares with a shape that they do not have at these sizes, while
// the model's declaration holds. Runtimes warn of those, or size buffers by them.
std::vector<Finding> WrongOutputDeclarations(const Interface& ours, const Graph& model,
                                             const Interface& theirs, const Graph& candidate);

// The initializers that the model reads and lets a caller override, and the candidate does not.
std::vector<Finding> LostOverrides(const std::vector<Declaration>& overridable, const Trace& model,
                                   const Interface& theirs);

// Whether an import failed because the file cannot work at those sizes or contradicts what it
// declares, and not because it is damaged.
bool IsRefusal(const Interface& interface, const Trace& trace);

}  // namespace netparity::search
