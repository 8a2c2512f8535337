// Values of many kinds for an input, all inside its domain.
#pragma once

#include <cstdint>
#include <vector>

#include "check/search/inputs/domains.h"
#include "graph/support/random.h"

namespace netparity::search {

// Kinds are numbered, those that reveal most first, and numbers past the last start again.
inline constexpr int kOrdinaryKind = 0;
// Plain values that a logarithm or a division can take.
inline constexpr int kPositiveKind = -1;
int KindCount(const Domain& domain);

struct DrawSeeds {
  uint64_t own;
  // Inputs that share it get equal or nearly equal values in some kinds.
  uint64_t shared = 0;
};

Tensor Draw(const Domain& domain, const TensorType& type, int kind, DrawSeeds seeds);

// The nearest values that lie in the domain.
Tensor Conformed(const Domain& domain, const Tensor& tensor, uint64_t seed);

// The options, with every input that has a domain drawn of that kind.
InputOptions Drawing(InputOptions options, const Domains& domains, int kind);

}  // namespace netparity::search
