#include "check/search/arena.h"

#include <cmath>

#include "check/candidates/candidates.h"
#include "graph/analysis/codes.h"

namespace netparity::search {

namespace {

// What only decides the path tells of the inputs too.
const Graph& WithAllUses(const Contest& contest) {
  return contest.model_path.whole ? *contest.model_path.whole : contest.model;
}

}  // namespace

Arena::Arena(Contest contest, Ground& ground) : contest_(std::move(contest)), ground_(&ground) {
  if (contest_.candidate) mended_ = contest_.candidate->Clone();
  domains_ = InferDomains(WithAllUses(contest_), contest_.inputs, ground.assumptions,
                          {.candidate = candidate(),
                           .default_values = contest_.default_values,
                           .longest = ground.rematches.dimensions.Longest(contest_.sizes),
                           .limits = contest_.limits,
                           .aliases = contest_.aliases});
  for (const auto& [name, trait] : contest_.without) {
    if (domains_.contains(name)) domains_.at(name).without.insert(trait);
  }
  Refresh();
}

void Arena::Refresh() {
  for (; mended_ && patches_ < ground_->patches.size(); ++patches_)
    mended_ = Patched(model(), *mended_, ground_->patches[patches_]);
  // What was compiled has no patches.
  const Runner run = patches_ == 0 ? contest_.run : nullptr;
  if (mended_ || run || contest_.original)
    referee_.emplace(model(), candidate(), run, OwnRules(run ? nullptr : candidate()),
                     ground_->budget);
}

Referee Arena::RefereeOf(const Graph& candidate) const {
  return {model(), &candidate, nullptr, OwnRules(&candidate), ground_->budget};
}

Rules Arena::OwnRules(const Graph* candidate) const {
  Rules rules = ground_->rules;
  rules.path_inputs = contest_.PathInputs();
  rules.original = contest_.original;
  if ((!HasQuantizers(model()) && !contest_.has_loose_outputs) || rules.tolerance) return rules;
  const auto kept =
      candidate != nullptr ? std::make_shared<const Graph>(candidate->Clone()) : nullptr;
  rules.judge_steps = [this, kept](const NamedTensors& inputs) {
    return kept ? FindParting(model(), *kept, inputs)
                : contest_.check({.given = inputs, .seed = contest_.inputs.seed}).blame;
  };
  return rules;
}

InputOptions Arena::OrdinaryOptions() const {
  InputOptions options = Drawing(contest_.inputs, domains_, ground_->ordinary_kind);
  options.given.merge(contest_.PathInputs());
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

Bounds Arena::MakeBounds() const {
  return Bounds([this](Value input) {
    const auto found = domains_.find(input.name());
    if (found == domains_.end()) {
      const Tensor& given = contest_.inputs.given.at(input.name());
      ValueRange range = {INFINITY, -INFINITY};
      for (int64_t i = 0; i < given.size(); ++i)
        range = {std::fmin(range.low, given.At(i)), std::fmax(range.high, given.At(i))};
      return range.low <= range.high ? range : ValueRange{0, 0};
    }
    ValueRange range = found->second.range;
    for (const double value : found->second.exceptions)
      range = {std::min(range.low, value), std::max(range.high, value)};
    return range;
  });
}

}  // namespace netparity::search
