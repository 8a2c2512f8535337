#pragma once

#include "check/search/contest.h"
#include "jobs/job.h"

namespace netparity::jobs {

// The job's model against another runtime. The job outlives the contest.
search::Contest CommandContest(const Job& job, const CheckOptions& options);

}  // namespace netparity::jobs
