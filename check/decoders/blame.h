#pragma once

#include <string>
#include <vector>

#include "check/decoders/overlap.h"
#include "check/decoders/player.h"

namespace netparity {

// Where a call first parts from the plain prefill, on the way to a wrong output: the file's node
// whose result is off by more than `bound` although its operands are not.
std::vector<std::string> FirstToPart(const Player& player, const NamedTensors& call,
                                     const NamedTensors& prefill, const Placing& placing,
                                     const std::string& output, double bound);

}  // namespace netparity
