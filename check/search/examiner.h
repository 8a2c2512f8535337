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
  // Both outlive it.
  Examiner(Ground& ground, const Contest& first) : ground_(&ground), first_(&first) {}

  void TakeObjections(const Arena& arena);
  // For a mismatch of the four questions, on ordinary inputs.
  void Examine(Arena& arena, const CheckResult& result);
  void Examine(Arena& arena, const Trial& trial, const Difference& difference);

  // Whether a fault could not be mended, so that every later trial might only show it again.
  bool is_stuck() const { return is_stuck_; }
  // Why an accepted finding may hide another.
  const std::vector<std::string>& doubts() const { return doubts_; }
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
  bool FailsOnOwnPath(const Sizes& sizes, const NamedTensors& inputs);
  NamedTensors OnFirstPath(NamedTensors inputs) const;
  bool AreAccepted(const std::vector<std::string>& names) const;
  // `names` are what --accept takes for it.
  void Add(Finding finding, const std::vector<std::string>& names);
  void Add(Finding finding);

  Ground* ground_;
  const Contest* first_;
  std::vector<Finding> findings_;
  // Those that were met, whether or not they repeat a finding.
  std::vector<Finding> objections_;
  std::vector<std::string> notes_;
  std::vector<std::string> doubts_;
  bool is_stuck_ = false;
};

}  // namespace netparity::search
