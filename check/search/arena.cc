#include "check/search/arena.h"

namespace netparity::search {

Arena::Arena(Contest contest, Ground& ground) : contest_(std::move(contest)), ground_(&ground) {
  if (contest_.candidate) mended_ = contest_.candidate->Clone();
  domains_ = InferDomains(model(), contest_.inputs, ground.assumptions,
                          {.candidate = candidate(),
                           .default_values = contest_.default_values,
                           .longest = ground.rematches.dimensions.Longest(contest_.sizes)});
  Refresh();
}

void Arena::Refresh() {
  for (; mended_ && patches_ < ground_->patches.size(); ++patches_)
    mended_ = Patched(model(), *mended_, ground_->patches[patches_]);
  // What was compiled has no patches.
  const Runner run = patches_ == 0 ? contest_.run : nullptr;
  if (mended_ || run) referee_.emplace(model(), candidate(), run, ground_->rules, ground_->budget);
}

Referee Arena::RefereeOf(const Graph& candidate) const {
  return {model(), &candidate, nullptr, ground_->rules, ground_->budget};
}

InputOptions Arena::OrdinaryOptions() const {
  InputOptions options = Drawing(contest_.inputs, domains_, ground_->ordinary_kind);
  options.given.insert(contest_.examples.begin(), contest_.examples.end());
  return options;
}

NamedTensors Arena::Ordinary() const { return MakeInputs(model(), OrdinaryOptions()); }

NamedTensors Arena::Drawn(const Recipe& recipe) const {
  if (recipe.kind == kOrdinaryKind) return MakeInputs(model(), OrdinaryOptions(), recipe.serial);
  // The first streams are those of the four questions' runs.
  Random random(contest_.inputs.seed, (uint64_t{1} << 32) + recipe.serial);
  const uint64_t shared = random.Word();
  InputOptions options = contest_.inputs;
  for (const Value input : model().inputs()) {
    const auto domain = domains_.find(input.name());
    if (domain == domains_.end()) continue;
    const auto any = static_cast<int>(random.Word() % KindCount(domain->second));
    const bool stays_plain = random.Word() % 4 == 0 && domains_.size() > 1;
    const int kind = recipe.kind.value_or(stays_plain ? ground_->ordinary_kind : any);
    options.given.emplace(input.name(),
                          Draw(domain->second, input.type(), kind, {random.Word(), shared}));
  }
  return MakeInputs(model(), options);
}

}  // namespace netparity::search
