#pragma once

#include <string>

#include "jobs/judge.h"

namespace netparity::cli {

// An SVG element: each comparison's error as a share of its bound, along the depth of the model.
std::string ErrorChart(const jobs::CheckedJob& check);

}  // namespace netparity::cli
