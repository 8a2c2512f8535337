// Which branches of If nodes the trials have taken, in the model and in its candidate.
#pragma once

#include <deque>

#include "check/search/arena.h"

namespace netparity::search {

struct Branch {
  bool is_candidate;
  // Without the trips of its loops.
  std::string node;
  bool condition;

  auto operator<=>(const Branch&) const = default;
};

// "the else branch of choose"
std::string format_as(const Branch& branch);

// Inputs that take a path, at some sizes.
struct Lead {
  Sizes sizes;
  NamedTensors inputs;
};

class Branches {
 public:
  // If its paths take a branch that none has taken before, they become a lead.
  void Note(const Arena& arena, const NamedTensors& inputs);

  // The next path that deserves a search of its own.
  std::optional<Lead> TakeLead();

  // The other sides of those that were taken, unless bounds show them to be out of reach. Each
  // comes with a path that gets to its node.
  std::map<Branch, Lead> Untaken() const;

  // Forgets what may turn there too, so that Untaken gives only what has come into view since.
  void KeepOnlyNewSince(const Branches& earlier);

  // In words.
  std::vector<std::string> Taken() const;

  // Whether two trials have taken different paths.
  bool paths_vary() const { return paths_vary_; }

 private:
  std::map<Branch, Lead> taken_;
  std::set<Branch> may_turn_;
  std::deque<Lead> leads_;
  std::optional<Tensors> first_answers_;
  bool paths_vary_ = false;
};

// If the two paths first part at one node: the model's nodes to blame for that, and the node
// itself.
std::vector<std::string> NodesThatPart(const Contest& contest);

}  // namespace netparity::search
