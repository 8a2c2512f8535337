// Inputs that are needed while a model is still being imported, because they decide its path.
#pragma once

#include "check/data/inputs.h"
#include "check/search/inputs/assumptions.h"
#include "formats/model.h"

namespace netparity::search {

// For a graph that may be unfinished. What is given wins over what is `wished` for, and that counts
// only if it has the input's type. `longest` is as in DomainHints.
NamedTensors DrawnEarly(const Graph& graph, InputOptions options, const Assumptions& assumptions,
                        const NamedTensors& wished, int kind, int64_t longest);

// For finding sizes. Where an answer would take long, or the data decides a size, the
// import ends early as a success with an empty graph.
Blueprint Hasty(Blueprint blueprint, const InputOptions& inputs, const Assumptions& assumptions);

}  // namespace netparity::search
