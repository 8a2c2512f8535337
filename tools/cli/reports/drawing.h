#pragma once

#include <string>

#include "jobs/job.h"

namespace netparity::cli {

// HTML with the blamed nodes and their neighbours, in the model and in what it is compared with.
// Empty if no node is blamed.
std::string BlameDrawing(const jobs::Job& job, const Finding& finding);

}  // namespace netparity::cli
