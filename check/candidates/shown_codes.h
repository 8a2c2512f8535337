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

// A runtime may choose other kernels for a model that shows no codes. Gives a doubt if its `plain`
// outputs are then further from the reference than flipped codes have carried any others.
std::optional<std::string> DoubtOfPlainRun(const Graph& model, const NamedTensors& inputs,
                                           const NamedTensors& shown, const NamedTensors& plain);

}  // namespace netparity
