// Looks for inputs on which a candidate differs from its model: at other sizes, among values of
// many kinds, and by aiming at each decision. docs/search.md has the method.
//
//   const CheckResult result = Search(OwnContest(graph, plan, options), Opponent::kOwnRewrite, {});
#pragma once

#include "check/search/contest.h"

namespace netparity::search {

struct SearchOptions {
  // Multiplies the budget. At 0 only the four questions are asked, on ordinary inputs.
  double effort = 1;
  Assumptions assumptions;
  // As the contest's own check has it.
  std::optional<Tolerance> tolerance;
  Progress progress = CheckOptions().progress;
  // Working out a finding's condition can take longer than finding it.
  bool words_conditions = true;
};

// The four questions' result for `first`, with all that the search adds to it.
CheckResult Search(Contest first, Opponent opponent, const SearchOptions& options,
                   const Rematches& rematches = {});

}  // namespace netparity::search
