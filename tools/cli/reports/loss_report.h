// What a copy in low precision loses, for people.
#pragma once

#include <string>
#include <vector>

#include "check/loss.h"
#include "tools/cli/reports/summary.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {

// "only i8 and u8 rounding differs: y has a relative error of 0.05 and a cosine of 0.9987"
std::string LossSummary(const Loss& loss);

// The outputs, and the layers to keep in float.
Fields LossFields(const Loss& loss);

// Under their titles. Those with the least signal to noise, in the order of the net.
std::vector<Row> LayerRows(const Loss& loss, size_t most);

// An SVG element: each layer's signal to noise, and what of its input is saturated.
std::string LossChart(const Loss& loss);

}  // namespace netparity::cli
