#pragma once

#include "jobs/request.h"

namespace netparity::jobs {

// If the candidate is an optimiser, runs it, and makes the file that it wrote the candidate.
Request WithOptimizerRun(Request request);

}  // namespace netparity::jobs
