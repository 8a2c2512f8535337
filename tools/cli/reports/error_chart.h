#pragma once

#include <string>

#include "jobs/judge.h"

namespace netparity::cli {

// An SVG element: each comparison's error as a share of its bound, along the depth of the model.
std::string ErrorChart(const jobs::CheckedJob& check);
// The same on a finding's witness, with a caption. Empty if nothing was measured there.
std::string WitnessChart(const jobs::Job& job, const Finding& finding);

}  // namespace netparity::cli
