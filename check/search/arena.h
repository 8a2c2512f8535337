// A contest made ready for trials: with the inputs' domains, and with the faults that are already
// known mended in the candidate.
#pragma once

#include <optional>
#include <vector>

#include "check/candidates/patch.h"
#include "check/search/contest.h"
#include "check/search/inputs/bounds.h"
#include "check/search/inputs/draws.h"
#include "check/search/judge/referee.h"

namespace netparity::search {

// What all the arenas of one search have in common.
struct Ground {
  Opponent opponent;
  Rematches rematches;
  Assumptions assumptions;
  Rules rules;
  std::vector<Patch> patches;
  Budget budget;
  // Of plain draws. Some models give NaN unless those are positive.
  int ordinary_kind = kOrdinaryKind;
  bool words_conditions = true;
};

// How to draw inputs, at whatever size.
struct Recipe {
  // For all the inputs. None gives each a kind at random.
  std::optional<int> kind;
  uint64_t serial = 0;
};

class Arena {
 public:
  // The ground outlives it.
  Arena(Contest contest, Ground& ground);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  const Contest& contest() const { return contest_; }
  const Graph& model() const { return contest_.model; }
  const Domains& domains() const { return domains_; }
  // With the patches. Null where the contest has none.
  const Graph* candidate() const { return mended_ ? &*mended_ : nullptr; }
  bool can_run() const { return referee_.has_value(); }
  const Referee& referee() const { return referee_.value(); }
  // For another version of the candidate, on the reference.
  Referee RefereeOf(const Graph& candidate) const;

  // Takes up the ground's new patches, and its rules.
  void Refresh();

  InputOptions OrdinaryOptions() const;
  // Those of the four questions' first run.
  NamedTensors Ordinary() const;
  NamedTensors Drawn(const Recipe& recipe) const;

  // Of the values of a graph that has these inputs. The arena outlives it.
  Bounds MakeBounds() const;

 private:
  // For that candidate, or else for the contest's own runner.
  Rules OwnRules(const Graph* candidate) const;

  Contest contest_;
  Ground* ground_;
  Domains domains_;
  std::optional<Graph> mended_;
  size_t patches_ = 0;
  std::optional<Referee> referee_;
};

}  // namespace netparity::search
