// Another runtime on a quantised model. Its outputs say little, since a code that flips at a tie
// flips others. So it is made to show its codes, each is judged alone, and the reference goes on
// from them.
#pragma once

#include <string>
#include <vector>

#include "check/result.h"

namespace netparity {

// The values that it should show: the codes, and the scales and zero points that follow the data.
std::vector<std::string> ValuesToShow(const Graph& model);

// `got` holds the model's outputs, and as many of those values as could be shown.
CheckResult CheckShownCodes(const Graph& model, const NamedTensors& inputs, const NamedTensors& got,
                            const CheckOptions& options);

}  // namespace netparity
