// The search that starts from one path through the model. Most models have no other.
#pragma once

#include "check/search/branches.h"
#include "check/search/search.h"

namespace netparity::search {

// It tells `branches` of each path that it meets.
CheckResult SearchFrom(Contest first, Opponent opponent, const SearchOptions& options,
                       Rematches rematches, Branches& branches);

}  // namespace netparity::search
