#pragma once

#include <string>

#include "graph/support/random.h"

namespace netparity::fuzz {

// One change of the kind that damages files. It knows protobuf's wire format and the words of a
// text, so that most results get past the first parser.
std::string Mutated(std::string bytes, Random& random);

}  // namespace netparity::fuzz
