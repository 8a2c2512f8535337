// The plain values on which a check starts.
#pragma once

#include <optional>

#include "check/search/inputs/domains.h"

namespace netparity::search {

// None if the model refuses the inputs.
std::optional<NamedTensors> OutputsOn(const Graph& model, const NamedTensors& inputs);
bool AreFinite(const std::optional<NamedTensors>& outputs);

// The positive kind for a model that needs that to run or to stay finite, and otherwise the
// ordinary one.
int ChooseOrdinaryKind(const Graph& model, const InputOptions& inputs, const Domains& domains);

}  // namespace netparity::search
