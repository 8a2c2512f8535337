// The kinds of real numbers that the search tries.
#pragma once

#include <span>

#include "check/search/inputs/draws.h"

namespace netparity::search {

int RealKindCount();

// Pays no heed to the domain's range. `kind` is from 1 to RealKindCount() - 1.
void FillReals(const Domain& domain, const Shape& shape, int kind, DrawSeeds seeds,
               std::span<double> values);

}  // namespace netparity::search
