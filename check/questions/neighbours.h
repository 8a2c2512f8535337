// Inputs like those that were compared, to learn whether the outputs respond to them at all.
#pragma once

#include "check/data/inputs.h"
#include "graph/support/random.h"

namespace netparity {

// The float64 outputs, with each float input moved by up to `share` of itself. Whole numbers have
// no neighbours, so the first floats that are made of them move instead, such as a table's rows.
NamedTensors OutputsNearby(const Graph& model, const NamedTensors& inputs, double share,
                           Random& random);

// Each input shuffled, and scaled by up to a half. On even draws, those that this would hardly
// change are generated anew.
NamedTensors InputsAlike(const Graph& model, const NamedTensors& inputs, InputOptions options,
                         int draw, Random& random);

}  // namespace netparity
