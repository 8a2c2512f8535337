#pragma once

#include <functional>
#include <vector>

namespace netparity {

using Subset = std::vector<size_t>;

// Delta debugging. `all` fails; this gives a part of it, in the same order, that still fails and
// from which no one element can be dropped.
Subset Minimize(Subset all, const std::function<bool(const Subset&)>& fails);

}  // namespace netparity
