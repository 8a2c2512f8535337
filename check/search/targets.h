// Which sides of which decisions the search still has to reach, and what it never did.
#pragma once

#include <vector>

#include "check/search/aim/aim.h"
#include "check/search/arena.h"
#include "check/search/inputs/bounds.h"

namespace netparity::search {

struct Goal {
  Target target;
  bool is_candidate;
  // Whether the other graph has no such decision, or another table. A fault is likeliest there.
  bool is_notable;
};

class Targets {
 public:
  // The arena and the coverage outlive it.
  Targets(const Arena& arena, const Coverage& coverage);
  Targets(const Targets&) = delete;
  Targets& operator=(const Targets&) = delete;

  // The notable ones first.
  const std::vector<Goal>& goals() const { return goals_; }
  bool IsReached(const Goal& goal) const;
  // False only if bounds show it to be out of reach.
  bool MayReach(const Goal& goal) {
    return MayReach(goal.target.decision, goal.target.side, goal.is_candidate);
  }

  // Fills in the summary's count of the model's decisions.
  void Count(SearchSummary& summary);

  // For a notable goal that no input reached: cuts both graphs at a value before it, and moves that
  // value instead of the inputs. Gives a doubt if the two then differ.
  std::optional<std::string> TryAlone(const Goal& goal, const Rules& rules, Budget& budget);

 private:
  bool MayReach(const Decision& decision, Side side, bool is_candidate);

  const Arena* arena_;
  const Coverage* coverage_;
  // With what was fused spelled out.
  Graph model_;
  std::optional<Graph> candidate_;
  Bounds model_bounds_;
  Bounds candidate_bounds_;
  std::vector<Goal> goals_;
  // By the candidate's name, the model's value. Found when they are first needed.
  std::optional<std::map<std::string, std::string>> twins_;
};

}  // namespace netparity::search
