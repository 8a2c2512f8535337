// What a check adds for a candidate that is the model in low precision.
#pragma once

#include "jobs/job.h"

namespace netparity::jobs {

// Completes the result of the check with the rounding taken out. If that found no fault, it
// measures the loss: on the user's samples, or else on a few that `ordinary` draws.
void JudgeLoss(const Job& job, const InputOptions& ordinary, CheckResult& result);

}  // namespace netparity::jobs
