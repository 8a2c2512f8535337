// Finds inputs that take a decision to one of its sides.
#pragma once

#include <span>
#include <vector>

#include "check/search/aim/decisions.h"
#include "check/search/budget.h"
#include "check/search/inputs/domains.h"

namespace netparity::search {

struct Target {
  Decision decision;
  Side side;
};

// False if Aim would have no way to get there, as to a deep decision from token ids.
bool CanAim(const Target& target, const Domains& domains);

// Moves the inputs that have a domain from `start` towards all the targets, which are of one graph.
// Gives the inputs that are worth a trial: those that came nearest, whether or not they arrived.
// It stops when the budget is spent.
std::vector<NamedTensors> Aim(std::span<const Target> targets, const NamedTensors& start,
                              const Domains& domains, uint64_t seed, Budget& budget);

}  // namespace netparity::search
