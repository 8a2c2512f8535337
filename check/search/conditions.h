// Says when a fault shows, in the user's terms, by taking things away until it no longer does.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "check/search/contest.h"
#include "check/search/inputs/domains.h"

namespace netparity::search {

struct Clause {
  // "a row of attention_mask is padded on the left"
  std::string text;
  // What --assume takes to rule it out. Empty if nothing does.
  std::string assumption;
};

// Also makes the witness as ordinary as it can be while it still fails.
std::vector<Clause> ValueClauses(const Domains& domains, const NamedTensors& ordinary,
                                 NamedTensors& witness,
                                 const std::function<bool(const NamedTensors&)>& fails);

// For a fault that shows at `sizes`, and perhaps not at `others`. `fails` gives none for sizes that
// the model refuses.
std::vector<Clause> SizeClauses(const Rematches& rematches, Sizes sizes, const Sizes& others,
                                const std::function<std::optional<bool>(const Sizes&)>& fails);

}  // namespace netparity::search
