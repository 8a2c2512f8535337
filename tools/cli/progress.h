#pragma once

#include "check/result.h"

namespace netparity::cli {

// Draws a bar on stderr, if that is a terminal, once the job has taken a second. The bar goes when
// the last copy does.
Progress TerminalProgress();

}  // namespace netparity::cli
