#pragma once

#include "check/result.h"
#include "formats/trace.h"

namespace netparity::jobs {

// Nodes that read only constants are computed as the file is read, so no bound knows how they
// round. Turns each finding that another rounding of such nodes could explain into a doubt.
void DoubtRoundingOfFolds(const Trace& model, CheckResult& result);

}  // namespace netparity::jobs
