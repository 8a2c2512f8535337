// Imports a job's files for one path through them, on inputs that are drawn as the search draws
// them.
#pragma once

#include "jobs/job.h"

namespace netparity::jobs {

// Sets the job's model and its path. Unless a path is wished for, it looks for inputs that the
// model accepts and on which it selects something. `limit` is the path that others may not outgrow
// by far.
void FollowModel(Job& job, Task task, const ImportOptions& options, const PathWish& wish,
                 const Path* limit);

// Sets the candidate and its path, for the inputs that the model's path has.
void FollowCandidate(Job& job, const PathWish& wish);

}  // namespace netparity::jobs
