// Finds, for each choice that a candidate makes, the same one on the model's path.
#pragma once

#include "check/paths/path.h"

namespace netparity {

class Rival {
 public:
  // It outlives this.
  explicit Rival(const Path& model);

  // One with the same operator, whose operands differ only by rounding. Null if there is none.
  const Choice* Pair(const Choice& theirs);

  // Says that a choice without a pair was fragile.
  void NoteLoneFragile() { has_lone_fragile_ = true; }

  // Once the candidate has made all its choices.
  bool MayHaveFlipped() const;

 private:
  const Path* model_;
  // By which values may differ, and still be the same but for rounding.
  double share_;
  std::vector<bool> is_paired_;
  bool has_lone_fragile_ = false;
  // Whether the two have chosen alike from different values, or differently from the same ones.
  // They then differ by more than a flip.
  bool has_parted_ = false;
};

}  // namespace netparity
