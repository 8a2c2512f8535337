// The sizes that are worth trying besides the first.
#pragma once

#include <vector>

#include "check/search/sizes/fitting.h"

namespace netparity::search {

// Those that are most likely to show a fault come first. The model may refuse some. The traces are
// of the model and of its candidate, and either may be empty.
std::vector<Sizes> SizesToTry(const Dimensions& dimensions, const Fit& fit, const Trace& model,
                              const Trace& candidate, const Ints& landmarks = {});

}  // namespace netparity::search
