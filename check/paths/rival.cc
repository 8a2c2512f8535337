#include "check/paths/rival.h"

#include <algorithm>

#include "check/numerics/compare.h"

namespace netparity {
namespace {

bool AreClose(const Tensor& a, const Tensor& b) {
  // Far above what float32 loses in a deep net. A smaller fault still shows wherever the values go
  // on, and on inputs that are not near a tie.
  constexpr double kShare = 1e-4;
  return a == b || CompareWithin(a, b, kShare * LargestValue(b)).agrees();
}

}  // namespace

const Choice* Rival::Pair(const Choice& theirs) {
  bool has_lookalike = false;
  // One of the model's may serve several, but those that have not served yet go first.
  for (const bool again : {false, true}) {
    for (size_t i = 0; i < model_->choices.size(); ++i) {
      const Choice& ours = model_->choices[i];
      if (is_paired_[i] != again || ours.op().index() != theirs.op().index() ||
          !std::ranges::equal(ours.operands, theirs.operands, {}, &Tensor::type, &Tensor::type))
        continue;
      size_t close = 0;
      for (size_t j = 0; j < ours.operands.size(); ++j)
        close += AreClose(theirs.operands[j], ours.operands[j]) ? 1 : 0;
      if (close == ours.operands.size() && ours.op() == theirs.op()) {
        is_paired_[i] = true;
        return &ours;
      }
      has_lookalike |=
          !again && (close > 0 || (ours.op() == theirs.op() && ours.operands.size() == 1));
    }
  }
  has_parted_ |= has_lookalike;
  return nullptr;
}

bool Rival::MayHaveFlipped() const {
  bool has_lone = has_lone_fragile_;
  for (size_t i = 0; i < is_paired_.size(); ++i) {
    const Choice& ours = model_->choices[i];
    // Optimisers merge nodes that repeat each other.
    bool has_paired_twin = false;
    for (size_t j = 0; j < is_paired_.size() && ours.is_fragile && !has_paired_twin; ++j)
      has_paired_twin = is_paired_[j] && model_->choices[j].op() == ours.op() &&
                        model_->choices[j].operands == ours.operands;
    has_lone |= ours.is_fragile && !has_paired_twin;
  }
  return has_lone && !has_parted_;
}

}  // namespace netparity
