#include "check/paths/rival.h"

#include <algorithm>
#include <cmath>

#include "check/numerics/compare.h"
#include "check/numerics/rounding.h"

namespace netparity {
namespace {

bool AreClose(const Tensor& a, const Tensor& b, double share) {
  if (a == b) return true;
  // Each on its own scale or on a usual one, since one mask would make all the rest look alike.
  std::vector<double> sizes;
  for (int64_t i = 0; i < a.size(); ++i) {
    if (a.At(i) != b.At(i) && std::isfinite(b.At(i))) sizes.push_back(std::abs(b.At(i)));
  }
  const auto middle = sizes.begin() + (std::ssize(sizes) / 2);
  std::ranges::nth_element(sizes, middle);
  return CompareAllClose(a, b, {.atol = sizes.empty() ? 0 : share * *middle, .rtol = share})
      .agrees();
}

}  // namespace

// Far above what rounding loses in a deep net. A smaller fault still shows wherever the values go
// on, and on inputs that are not near a tie.
Rival::Rival(const Path& model)
    : model_(&model),
      share_(model.whole && HasNarrowArithmetic(*model.whole) ? 3e-2 : 1e-4),
      is_paired_(model.choices.size()) {}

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
        close += AreClose(theirs.operands[j], ours.operands[j], share_) ? 1 : 0;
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
