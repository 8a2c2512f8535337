#include "check/search/searcher.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "check/search/examiner.h"
#include "check/search/inputs/ordinary.h"
#include "check/search/sizes/size_list.h"
#include "check/search/targets.h"
#include "graph/error.h"

namespace netparity::search {
namespace {

// In runs of the model, between a least and a most amount of work. Another optimiser's file gets
// most, since our own passes and kernels have suites of their own.
double WholeBudget(Opponent opponent, double run) {
  const bool is_file = opponent == Opponent::kFile || opponent == Opponent::kOriginal;
  const double wanted = (is_file ? 4000 : 300) * run;
  return std::max(is_file ? 20 * run : 6 * run,
                  is_file ? std::clamp(wanted, 4e10, 4e11) : std::min(wanted, 1e11));
}

// Whatever a trial costs, a command is started for about so many.
constexpr double kStartsOfCommand = 12;

// What the work may grow with. That of attention grows with the square of a length.
double Volume(const Dimensions& dimensions, const Sizes& sizes) {
  double volume = 1;
  for (const Dimension& dimension : dimensions.open())
    volume *= std::pow(std::max<int64_t>(sizes.at(dimension.name), 1), dimension.is_batch ? 1 : 2);
  return volume;
}

class Searcher {
 public:
  Searcher(Contest first, Opponent opponent, const SearchOptions& options, Rematches rematches,
           Branches& branches)
      : options_(&options),
        branches_(&branches),
        ground_{opponent, std::move(rematches), options.assumptions, {{}, options.tolerance}},
        first_(std::move(first), ground_),
        examiner_(ground_, first_.contest()),
        run_work_(WorkOf(first_.model())),
        whole_(options.effort * WholeBudget(opponent, run_work_)) {}

  CheckResult Run() && {
    ground_.words_conditions = options_->words_conditions;
    ChooseOrdinary();
    if (first_.contest().check) result_ = CheckOnPath(first_.contest(), first_.OrdinaryOptions());
    if (first_.contest().has_path()) branches_->Note(first_, first_.Ordinary());
    result_.search.sizes = {first_.contest().sizes};
    examiner_.TakeObjections(first_);
    if (result_.blame) examiner_.Examine(first_, result_);
    try {
      if (options_->effort > 0) TryAll();
    } catch (const Error& error) {
      // Memory has run short, or a command was too slow. What was found so far still holds.
      if (error.kind() != ErrorKind::kUnsupported) throw;
      const std::string_view cause = error.what();
      result_.search.notes.push_back(
          fmt::format("the search ended early: {}", cause.substr(0, cause.find('\n'))));
    }
    return Conclude();
  }

 private:
  void TryAll() {
    TrySuggestions();
    TryKinds(0.25);
    TrySizes(0.35);
    TryOverrides();
    TryAims(0.3);
    TryAtRandom(0.1);
    if (examiner_.findings().empty()) CureDoubts();
    Survey();
  }

  Budget& budget() { return ground_.budget; }
  bool goes_on() { return budget().has_any() && !examiner_.is_stuck(); }
  static bool IsWorthTrying(const Arena& arena) {
    // Graphs that are the same on one path may still choose their paths differently.
    return arena.can_run() && (arena.contest().has_path() || !arena.referee().are_identical());
  }

  // What a stage leaves over goes to the next.
  void Begin(std::string_view stage, double share) {
    stage_ = stage;
    done_ += share;
    budget().Allow((share * whole_) + std::max(0.0, budget().left()));
  }

  void ChooseOrdinary() {
    ground_.ordinary_kind =
        ChooseOrdinaryKind(first_.model(), first_.contest().inputs, first_.domains());
    if (options_->effort == 0) return;
    const std::optional<NamedTensors> outputs = OutputsOn(first_.model(), first_.Ordinary());
    ground_.rules.scales = MeasureScales(outputs.value_or(NamedTensors()));
    ground_.rules.wraps_integers = outputs && WrapsIntegers(first_.model(), first_.Ordinary());
    first_.Refresh();
  }

  // Null if the model refuses the inputs, or if they ask for more work than is left.
  std::unique_ptr<Arena> ArenaOnPathOf(const Arena& near, const NamedTensors& inputs) {
    if (!ground_.rematches.along) return nullptr;
    budget().Spend(near.contest().setup_work + (2 * WorkOf(near.contest().model_trace)));
    std::optional<Contest> contest = ground_.rematches.along(near.contest().sizes, {inputs});
    // A path may be far longer than the one beside it.
    if (contest)
      budget().Spend(
          8 * std::max(0.0, WorkOf(contest->model_trace) - WorkOf(near.contest().model_trace)));
    if (!contest || WorkOf(contest->model) > std::max(4 * run_work_, budget().left()))
      return nullptr;
    contest->examples = inputs;
    auto arena = std::make_unique<Arena>(*std::move(contest), ground_);
    return arena->contest().objections.empty() || OutputsOn(arena->model(), inputs)
               ? std::move(arena)
               : nullptr;
  }

  void Try(Arena& arena, const Trial& trial) {
    options_->progress(stage_, done_ - (std::max(0.0, budget().left()) / whole_));
    if (Includes(trial.inputs, arena.contest().PathInputs())) {
      TryOnPath(arena, trial);
    } else if (const std::unique_ptr<Arena> other = ArenaOnPathOf(arena, trial.inputs)) {
      if (!other->contest().candidate_path.may_have_flipped) examiner_.TakeObjections(*other);
      if (other->can_run()) TryOnPath(*other, trial);
    }
  }

  // The decisions that choose a path are in no graph that the referee runs.
  void WatchPaths(const Arena& arena, const NamedTensors& inputs) {
    branches_->Note(arena, inputs);
    for (const bool is_candidate : {false, true}) {
      for (const Choice& choice :
           (is_candidate ? arena.contest().candidate_path : arena.contest().model_path).choices)
        coverage_.Watch(choice.node(), choice.operands, is_candidate);
    }
  }

  void TryOnPath(Arena& arena, const Trial& trial) {
    ++result_.search.trials;
    if (ground_.opponent == Opponent::kCommand)
      budget().Spend(whole_ / options_->effort / kStartsOfCommand);
    if (arena.contest().has_path()) WatchPaths(arena, trial.inputs);
    const std::optional<Difference> difference =
        arena.referee().Try(trial.inputs, std::bind_front(&Coverage::Watch, &coverage_));
    if (!difference || arena.contest().MayBeFlip(difference->output)) return;
    // Explaining one fault takes nothing from the search for the next.
    const double left = budget().left();
    examiner_.Examine(arena, trial, *difference);
    budget().Allow(left);
  }

  void Try(Arena& arena, std::optional<int> kind) {
    const Recipe recipe = {kind, kind == kOrdinaryKind ? 0 : ++serial_};
    Try(arena, {arena.Drawn(recipe), recipe});
  }

  static int KindsOf(const Arena& arena) {
    int count = 1;
    for (const auto& [name, domain] : arena.domains()) count = std::max(count, KindCount(domain));
    return count;
  }

  // There are few, and they reach what no graph shows, so they are outside the budget.
  void TrySuggestions() {
    if (!first_.contest().suggest || first_.domains().empty() || examiner_.is_stuck()) return;
    for (Suggestion& suggestion : first_.contest().suggest()) {
      NamedTensors inputs = first_.Ordinary();
      for (const auto& [name, domain] : first_.domains()) {
        if (!suggestion.inputs.contains(name)) continue;
        const Tensor value = suggestion.inputs.at(name).ConvertedTo(inputs.at(name).dtype());
        if (value.shape() == inputs.at(name).shape())
          inputs.at(name) = Conformed(domain, value, ++serial_);
      }
      if (!examiner_.is_stuck()) Try(first_, {inputs, std::nullopt, std::move(suggestion.aim)});
    }
    budget().Allow(0);
  }

  void TryKinds(double share) {
    Begin("trying kinds of values", share);
    if (!first_.can_run()) return;
    // Ordinary inputs come first, since the four questions did not judge each element alone.
    for (int kind = 0; kind < KindsOf(first_) && !examiner_.is_stuck(); ++kind) {
      if (kind > 1 && !goes_on()) break;
      // Where no input can differ, trials only add to the count of decisions.
      if (kind > 4 && !IsWorthTrying(first_)) break;
      Try(first_, kind);
    }
  }

  // Gives what it was estimated to take for one run, or none if the model refuses the sizes.
  std::optional<double> TrySize(const Sizes& sizes, size_t sizes_left) {
    std::optional<Contest> contest = ground_.rematches.at(sizes);
    budget().Spend(2 * WorkOf(contest ? contest->model_trace : first_.contest().model_trace));
    if (!contest) return std::nullopt;
    const double work = WorkOf(contest->model) + WorkOf(contest->model_trace);
    budget().Spend(contest->setup_work);
    Arena arena(*std::move(contest), ground_);
    // A size may be refused only once the model runs, as when it outgrows a table of positions.
    if (!arena.contest().objections.empty() && !OutputsOn(arena.model(), arena.Ordinary()))
      return std::nullopt;
    examiner_.TakeObjections(arena);
    const bool is_affordable = result_.search.sizes.size() == 1 || 2 * work < budget().left() ||
                               std::ranges::count(ground_.rematches.essential, sizes) > 0;
    if (IsWorthTrying(arena) && !is_affordable) return work;
    result_.search.sizes.push_back(sizes);
    const double floor = budget().left() * (1 - (1 / static_cast<double>(sizes_left)));
    const int most = arena.domains().empty() ? 1 : static_cast<int>(8 * options_->effort);
    for (int trial = 0; IsWorthTrying(arena) && !examiner_.is_stuck(); ++trial) {
      if (trial > 0 && (trial >= most || budget().left() < floor)) break;
      Try(arena, trial < 2 ? std::optional(trial) : std::nullopt);
    }
    first_.Refresh();
    return work;
  }

  Sizes InUnits(Sizes sizes) const {
    const Fit& fit = ground_.rematches.fit;
    for (const Dimension& dimension : ground_.rematches.dimensions.open()) {
      int64_t& size = sizes.at(dimension.name);
      if (!dimension.is_batch) size = (size + fit.unit - 1) / fit.unit * fit.unit;
    }
    return fit.Related(sizes);
  }

  void TrySizes(double share) {
    Begin("trying sizes", share);
    const Rematches& rematches = ground_.rematches;
    if (!rematches.at || rematches.dimensions.open().empty()) return;
    const Contest& first = first_.contest();
    std::vector<Sizes> list = SizesToTry(rematches.dimensions, rematches.fit, first.model_trace,
                                         first.candidate_trace, rematches.landmarks);
    list.insert(list.begin(), rematches.fit.sizes);
    std::set<Sizes> seen = {first.sizes};
    for (const Sizes& sizes : rematches.essential) {
      if (!examiner_.is_stuck() && seen.insert(sizes).second) TrySize(sizes, list.size());
    }
    // The largest so far, from which the work of a larger one is guessed before it is imported.
    double volume = Volume(rematches.dimensions, first.sizes);
    double work = run_work_;
    for (size_t i = 0; i < list.size() && goes_on(); ++i) {
      for (const Sizes& sizes : {list[i], InUnits(list[i])}) {
        const double growth = Volume(rematches.dimensions, sizes) / volume;
        const double guess = run_work_ + (std::max(work - run_work_, 0.001 * work) * growth);
        if (!rematches.dimensions.Allow(sizes) || (seen.size() > 1 && guess > budget().left()) ||
            !seen.insert(sizes).second)
          break;
        const std::optional<double> taken = TrySize(sizes, list.size() - i);
        if (taken && growth > 1)
          std::tie(volume, work) = std::pair(Volume(rematches.dimensions, sizes), *taken);
        if (taken) break;
      }
    }
  }

  void TryOverrides() {
    constexpr int kTrials = 4;
    if (!ground_.rematches.with_overrides || examiner_.is_stuck() || first_.domains().empty())
      return;
    std::optional<Contest> contest = ground_.rematches.with_overrides();
    if (!contest) return;
    Arena arena(*std::move(contest), ground_);
    for (const auto& [name, domain] : arena.domains())
      result_.search.domains.emplace(name, format_as(domain));
    for (int trial = 0; trial < kTrials && IsWorthTrying(arena) && !examiner_.is_stuck(); ++trial) {
      const Recipe recipe = {kOrdinaryKind, static_cast<uint64_t>(trial)};
      Try(arena, {arena.Drawn(recipe)});
    }
    first_.Refresh();
  }

  void AimAt(std::span<const Target> targets, const Recipe& start, const std::string& aim) {
    Budget own;
    own.Allow(budget().left() / 2);
    const std::vector<NamedTensors> aimed = Aim(targets, first_.Drawn(start), first_.domains(),
                                                first_.contest().inputs.seed + ++serial_, own);
    budget().Spend(own.spent());
    for (const NamedTensors& inputs : aimed) {
      if (!examiner_.is_stuck()) Try(first_, {inputs, std::nullopt, aim});
    }
  }

  // A deep net has too many branches to aim at each, and one gradient serves them all.
  void AimAtAllBranches(Targets& targets) {
    constexpr size_t kMany = 6;
    std::vector<Target> open;
    for (const Goal& goal : targets.goals()) {
      if (!goal.is_candidate && goal.target.decision.is_branch && goal.target.side != Side::kAt &&
          !targets.IsReached(goal) && targets.MayReach(goal))
        open.push_back(goal.target);
    }
    if (open.size() >= kMany && goes_on()) AimAt(open, {kOrdinaryKind}, "");
  }

  void TryAims(double share) {
    Begin("aiming at decisions", share);
    if (!IsWorthTrying(first_) || first_.domains().empty() || examiner_.is_stuck()) return;
    Targets targets(first_, coverage_);
    const auto aim_at_each = [&](bool notable, const Recipe& start, bool again) {
      for (const Goal& goal : targets.goals()) {
        if (goal.is_notable != notable || !goes_on() || !IsWorthTrying(first_) ||
            (targets.IsReached(goal) && !again))
          continue;
        budget().Spend(WorkOfNodes(first_.model().nodes().size()) / 100);
        if (!CanAim(goal.target, first_.domains()) || !targets.MayReach(goal)) continue;
        AimAt({&goal.target, 1}, start, goal.target.decision.Describe(goal.target.side));
      }
    };
    aim_at_each(/*notable=*/true, {kOrdinaryKind}, /*again=*/false);
    AimAtAllBranches(targets);
    // The inputs that first reached a side may have hidden the fault by being extreme.
    aim_at_each(/*notable=*/true, {kOrdinaryKind, 1}, /*again=*/true);
    aim_at_each(/*notable=*/false, {kOrdinaryKind}, /*again=*/false);
    aim_at_each(/*notable=*/true, {1, ++serial_}, /*again=*/false);
    if (ground_.opponent == Opponent::kFile)
      aim_at_each(/*notable=*/false, {kOrdinaryKind, 2}, /*again=*/true);
  }

  void TryAtRandom(double share) {
    Begin("trying mixtures of values", share);
    const double most = (ground_.opponent == Opponent::kFile ? 400 : 20) * options_->effort;
    for (int trial = 0; trial < most && goes_on(); ++trial) {
      if (!IsWorthTrying(first_) || first_.domains().empty()) return;
      Try(first_, std::nullopt);
    }
  }

  // Outputs that are dead or chaotic on ordinary inputs may be sound on others.
  void CureDoubts() {
    constexpr int kMostChecks = 12;
    int checks = 0;
    Budget own;
    own.Allow(std::max(whole_, kMostChecks * WorkOfNodes(1000)));
    for (int kind = 1; kind < KindsOf(first_) && !result_.doubts.empty(); ++kind) {
      if (checks == kMostChecks || !own.has_any()) return;
      own.Spend(2 * run_work_);
      const InputOptions inputs = Drawing(first_.contest().inputs, first_.domains(), kind);
      const NamedTensors drawn = MakeInputs(first_.model(), inputs);
      const bool has_path = first_.contest().has_path();
      const std::unique_ptr<Arena> elsewhere = has_path ? ArenaOnPathOf(first_, drawn) : nullptr;
      if (has_path && (!elsewhere || !elsewhere->contest().check)) continue;
      const Arena& arena = has_path ? *elsewhere : first_;
      const std::optional<NamedTensors> one = OutputsOn(arena.model(), drawn);
      if (!AreFinite(one) ||
          (!has_path && one == OutputsOn(first_.model(), MakeInputs(first_.model(), inputs, 1))))
        continue;
      ++checks;
      own.Spend(20 * run_work_);
      CheckResult other = CheckOnPath(arena.contest(), has_path ? arena.OrdinaryOptions() : inputs);
      // Unless a trial bears that out, the doubt stands.
      if (other.blame) {
        Try(first_, {drawn});
        return;
      }
      if (other.verdict != Verdict::kEquivalent) continue;
      // Its kernels are those of another plan.
      if (has_path) other.kernels = std::move(result_.kernels);
      std::ranges::copy(other.search.notes, std::back_inserter(result_.search.notes));
      other.search = std::move(result_.search);
      other.search.notes.emplace_back(
          "ordinary inputs proved too little, so the figures are those of other values");
      result_ = std::move(other);
    }
  }

  void Survey() {
    constexpr size_t kMostSites = 8;
    if (!first_.can_run() || examiner_.is_stuck()) return;
    Targets targets(first_, coverage_);
    targets.Count(result_.search);
    if (first_.candidate() == nullptr || first_.domains().empty() || !IsWorthTrying(first_) ||
        first_.contest().has_path())
      return;
    Budget own;
    own.Allow(whole_ / 2);
    std::set<std::pair<std::string, Side>> tried;
    for (const Goal& goal : targets.goals()) {
      const Decision& decision = goal.target.decision;
      if (!goal.is_notable || targets.IsReached(goal) || !own.has_any() ||
          tried.size() == kMostSites ||
          ground_.assumptions.accepted.contains(decision.node->sources().back()) ||
          decision.node->Is<Gather>() || !targets.MayReach(goal) ||
          !tried.emplace(decision.Signature(), goal.target.side).second)
        continue;
      if (std::optional<std::string> doubt = targets.TryAlone(goal, ground_.rules, own))
        result_.doubts.push_back(*std::move(doubt));
    }
  }

  CheckResult Conclude() {
    SearchSummary& summary = result_.search;
    summary.effort = options_->effort;
    for (const auto& [name, domain] : first_.domains()) summary.domains[name] = format_as(domain);
    for (const Relation& relation : ground_.rematches.fit.relations) {
      // Optimum names a dimension by its sum.
      if (const std::string text = format_as(relation); !text.ends_with("= " + relation.dimension))
        summary.relations.push_back(text);
    }
    for (const std::string& note : examiner_.notes()) {
      if (std::ranges::count(summary.notes, note) == 0) summary.notes.push_back(note);
    }
    result_.findings = std::move(examiner_.findings());
    std::ranges::stable_partition(result_.findings, std::not_fn(&Finding::accepted));
    result_.blame.reset();
    std::ranges::copy(examiner_.doubts(), std::back_inserter(result_.doubts));
    if (!result_.findings.empty() && !result_.findings[0].accepted) {
      result_.blame = result_.findings[0].blame;
    } else if (examiner_.is_stuck() || (!result_.findings.empty() && !first_.can_run())) {
      result_.doubts.emplace_back(
          "the accepted finding may hide others, since the search cannot look past it; rule its "
          "condition out with --assume instead");
    }
    result_.Conclude();
    return std::move(result_);
  }

  const SearchOptions* options_;
  Branches* branches_;
  Ground ground_;
  Arena first_;
  Examiner examiner_;
  Coverage coverage_;
  double run_work_;
  double whole_;
  CheckResult result_;
  std::string_view stage_;
  double done_ = 0;
  uint64_t serial_ = 0;
};

}  // namespace

CheckResult SearchFrom(Contest first, Opponent opponent, const SearchOptions& options,
                       Rematches rematches, Branches& branches) {
  return Searcher(std::move(first), opponent, options, std::move(rematches), branches).Run();
}

}  // namespace netparity::search
