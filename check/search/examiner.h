// Turns a failed trial into findings: each fault with its nodes, its condition and its witness.
#pragma once

#include <optional>
#include <vector>

#include "check/candidates/faults.h"
#include "check/search/arena.h"
#include "check/search/conditions.h"

namespace netparity::search {

struct Trial {
  NamedTensors inputs;
  // None if they were aimed.
  std::optional<Recipe> recipe;
  // What they were aimed at.
  std::string aim;
};

class Examiner {
 public:
  // The ground outlives it.
  Examiner(Ground& ground, Sizes first_sizes)
      : ground_(&ground), first_sizes_(std::move(first_sizes)) {}

  void TakeObjections(const Arena& arena);
  // For a mismatch of the four questions, on ordinary inputs.
  void Examine(Arena& arena, const CheckResult& result);
  void Examine(Arena& arena, const Trial& trial, const Difference& difference);

  // Whether a fault could not be mended, so that every later trial might only show it again.
  bool is_stuck() const { return is_stuck_; }
  std::vector<Finding>& findings() { return findings_; }
  std::vector<std::string>& notes() { return notes_; }

 private:
  // Whether the candidate's graph is at fault. If so, its faults are added and mended.
  bool ExamineGraph(Arena& arena, const Trial& trial, bool is_subtle);
  void AddSteps(const Arena& arena, const Trial& trial, const CheckResult& result);
  // `alone` is the candidate with no other fault, or null for the arena's own.
  Finding Describe(const Arena& arena, Trial trial, Blame blame, const Graph* alone);
  std::vector<Clause> ExplainSizes(const Sizes& sizes,
                                   const std::function<bool(const Arena&)>& fails);
  void Add(Finding finding);

  Ground* ground_;
  Sizes first_sizes_;
  std::vector<Finding> findings_;
  std::vector<std::string> notes_;
  bool is_stuck_ = false;
};

}  // namespace netparity::search
