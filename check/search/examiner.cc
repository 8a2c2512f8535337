#include "check/search/examiner.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "check/candidates/candidates.h"
#include "check/candidates/file_nodes.h"
#include "check/copies/overflow.h"
#include "check/search/branches.h"
#include "graph/error.h"

namespace netparity::search {
namespace {

using Names = std::vector<std::string>;

// Each plot costs several runs of both graphs.
constexpr size_t kMostPlotted = 4;

// What --accept takes for it.
Names NamesOf(const Blame& blame) {
  return blame.site.nodes.empty() ? Names{blame.site.value} : blame.site.nodes;
}

bool Overlap(const Blame& a, const Blame& b) {
  const Names ours = NamesOf(a);
  return std::ranges::find_first_of(ours, NamesOf(b)) != ours.end();
}

Blame BlameOutput(const Graph& model, const Difference& difference, Culprit culprit) {
  const std::optional<Value> output = model.FindOutput(difference.output);
  return {.culprit = culprit,
          .site = {output ? output->producer().sources() : Names(), difference.output,
                   difference.comparison},
          .detail = difference.detail};
}

// Behind a node whose shape parts from the model's at these sizes only, no values can be lined up,
// so that node is the one to blame.
void BlameShapes(const Contest& here, const Contest& first, Blame& blame) {
  if (here.sizes == first.sizes) return;
  const std::vector<NodePair> usual = ShapePartings(first.model_trace, first.candidate_trace);
  for (const NodePair& pair : ShapePartings(here.model_trace, here.candidate_trace)) {
    if (std::ranges::count(usual, pair) > 0) continue;
    blame.site.nodes = {pair.first};
    if (!blame.replacement || blame.replacement->empty()) blame.replacement = Names{pair.second};
    return;
  }
}

void SetCondition(const std::vector<Clause>& clauses, const std::string& aim, Finding& finding) {
  Names texts;
  for (const Clause& clause : clauses) {
    texts.push_back(clause.text);
    if (finding.rule_out.empty() && !clause.assumption.empty())
      finding.rule_out = {"--assume", clause.assumption};
  }
  finding.condition = fmt::format("{}", fmt::join(texts, " and "));
  if (!texts.empty() && !aim.empty()) finding.condition += ", so that " + aim;
}

}  // namespace

bool Examiner::AreAccepted(const Names& names) const {
  return std::ranges::all_of(
      names, [&](const std::string& name) { return ground_->assumptions.accepted.contains(name); });
}

void Examiner::Add(Finding finding) {
  const Names names = NamesOf(finding.blame);
  const auto is_it = [&](const Finding& other) { return NamesOf(other.blame) == names; };
  if (!AreAccepted(names) || std::ranges::none_of(findings_, is_it)) Add(std::move(finding), names);
}

void Examiner::Add(Finding finding, const Names& names) {
  // An accepted finding must not swallow another.
  const auto is_known = [&](const Finding& other) {
    return !other.accepted && Overlap(other.blame, finding.blame);
  };
  if (std::ranges::any_of(findings_, is_known)) return;
  finding.accepted = AreAccepted(names);
  if (finding.rule_out.empty()) {
    for (const std::string& name : names)
      finding.rule_out.insert(finding.rule_out.end(), {"--accept", name});
  }
  findings_.push_back(std::move(finding));
}

std::vector<Clause> Examiner::ExplainSizes(const Sizes& sizes,
                                           const std::function<bool(const Arena&)>& fails) {
  const Rematches& rematches = ground_->rematches;
  if (!rematches.at) return {};
  return SizeClauses(rematches, sizes,
                     sizes == first_->sizes ? rematches.dimensions.AllAt(1) : first_->sizes,
                     [&](const Sizes& others) -> std::optional<bool> {
                       std::optional<Contest> contest = rematches.at(others);
                       if (!contest) return std::nullopt;
                       return fails(Arena(*std::move(contest), *ground_));
                     });
}

void Examiner::TakeObjections(const Arena& arena) {
  for (const Finding& objection : arena.contest().objections) {
    const auto is_it = [&](const Finding& other) { return Overlap(other.blame, objection.blame); };
    if (std::ranges::any_of(objections_, is_it)) continue;
    Finding finding = objections_.emplace_back(objection);
    finding.sizes = arena.contest().sizes;
    finding.witness = arena.Ordinary();
    finding.witness.insert(arena.contest().fixed_inputs.begin(),
                           arena.contest().fixed_inputs.end());
    const auto fails = [&](const Arena& other) {
      return !other.can_run() || std::ranges::any_of(other.contest().objections, is_it);
    };
    // A lost override has its condition already, and goes by its own name.
    const bool is_override = !finding.condition.empty();
    if (!is_override) SetCondition(ExplainSizes(finding.sizes, fails), "", finding);
    if (arena.contest().place) arena.contest().place(finding.witness, finding.blame);
    const Names names = is_override ? Names{objection.blame.site.value} : NamesOf(finding.blame);
    Add(std::move(finding), names);
  }
}

bool Examiner::FailsOnOwnPath(const Sizes& sizes, const NamedTensors& inputs) {
  std::optional<Contest> contest =
      ground_->rematches.along ? ground_->rematches.along(sizes, {inputs}) : std::nullopt;
  if (!contest) return false;
  const Arena arena(*std::move(contest), *ground_);
  if (!arena.can_run()) return !arena.contest().candidate_path.may_have_flipped;
  const std::optional<Difference> difference = arena.referee().Try(inputs);
  return difference && !arena.contest().MayBeFlip(difference->output);
}

NamedTensors Examiner::OnFirstPath(NamedTensors inputs) const {
  for (const auto& [name, value] : first_->PathInputs()) inputs.insert_or_assign(name, value);
  return inputs;
}

Finding Examiner::Describe(const Arena& arena, Trial trial, Blame blame, const Graph* alone) {
  const Contest& contest = arena.contest();
  if (Names parting = NodesThatPart(contest); !parting.empty())
    blame.site.nodes = std::move(parting);
  blame.site.nodes = WithFoldedCauses(WithOwners(blame.site.nodes, contest.model_trace),
                                      contest.model_trace, contest.candidate_trace);
  if (blame.replacement)
    blame.replacement = WithOwners(*blame.replacement, contest.candidate_trace);
  if (!arena.can_run() || !ground_->words_conditions)
    return {.blame = std::move(blame), .sizes = contest.sizes, .witness = trial.inputs};
  const std::optional<Referee> own =
      alone != nullptr ? std::optional(arena.RefereeOf(*alone)) : std::nullopt;
  const Referee& referee = own ? *own : arena.referee();
  const auto fails = [&](const NamedTensors& inputs) {
    return Includes(inputs, contest.PathInputs()) ? referee.Try(inputs).has_value()
                                                  : FailsOnOwnPath(contest.sizes, inputs);
  };
  // The arena's own are those that made its path.
  const NamedTensors ordinary = contest.has_path() && contest.sizes == first_->sizes
                                    ? OnFirstPath(arena.Ordinary())
                                    : arena.Ordinary();
  Finding finding = {.blame = std::move(blame), .sizes = contest.sizes};
  const bool is_plain = trial.recipe && trial.recipe->kind == kOrdinaryKind;
  const bool ordinary_fails = contest.default_values.empty() && fails(ordinary);
  std::vector<Clause> clauses;
  if (ordinary_fails) {
    trial = {ordinary, Recipe{kOrdinaryKind}};
  } else if (!is_plain || !contest.default_values.empty()) {
    clauses = ValueClauses(arena.domains(), ordinary, trial.inputs, fails);
    finding.ordinary_inputs_agree = !clauses.empty();
  }
  // Special values may be missing from another draw by chance, which says nothing of its sizes.
  if (trial.recipe && clauses.empty() && !contest.has_path() &&
      (ordinary_fails || contest.sizes != first_->sizes)) {
    const auto fails_there = [&](const Arena& other) {
      return !other.can_run() || other.referee().Try(other.Drawn(*trial.recipe)).has_value();
    };
    std::ranges::copy(ExplainSizes(contest.sizes, fails_there), std::back_inserter(clauses));
  }
  SetCondition(clauses, trial.aim, finding);
  // The report's figures must be those of the witness that is saved.
  if (const std::optional<Difference> seen = is_plain ? std::nullopt : referee.Try(trial.inputs);
      seen && finding.blame.culprit == Culprit::kCandidate) {
    finding.blame.site.value = seen->output;
    finding.blame.site.comparison = seen->comparison;
  }
  if (const Graph* candidate = alone != nullptr ? alone : arena.candidate())
    NameOverflow(*candidate, trial.inputs, finding.blame, contest.model_trace);
  finding.witness = std::move(trial.inputs);
  finding.witness.insert(contest.fixed_inputs.begin(), contest.fixed_inputs.end());
  if (contest.place) contest.place(finding.witness, finding.blame);
  return finding;
}

bool Examiner::ExamineGraph(Arena& arena, const Trial& trial, bool is_subtle) {
  const Graph& model = arena.model();
  const Test test = [&](const Graph& candidate) -> std::optional<Blame> {
    if (const std::optional<Difference> difference = arena.RefereeOf(candidate).Try(trial.inputs))
      return BlameOutput(model, *difference, Culprit::kCandidate);
    return is_subtle ? FindParting(model, candidate, trial.inputs) : std::nullopt;
  };
  Diagnosis diagnosis = Diagnose(model, *arena.candidate(), trial.inputs, arena.Ordinary(), test);
  if (diagnosis.faults.empty()) return false;
  BlameShapes(arena.contest(), *first_, diagnosis.faults[0].blame);
  for (const Fault& fault : diagnosis.faults) {
    Finding finding = Describe(arena, trial, fault.blame, &fault.alone);
    // A patch that does harm must not be taken for a fault of the file.
    const bool is_patched = !ground_->patches.empty() || diagnosis.faults.size() > 1;
    if (is_patched && !is_subtle &&
        !arena.RefereeOf(arena.contest().candidate.value()).Try(finding.witness)) {
      if (ground_->patches.empty()) Add(Describe(arena, trial, fault.blame, nullptr));
      is_stuck_ = true;
      return true;
    }
    finding.readers = fault.readers;
    if (AreAccepted(NamesOf(finding.blame)) && !AreAccepted(fault.mended)) {
      doubts_.push_back(
          fmt::format("the accepted finding cannot be told apart from other faults in the {} nodes "
                      "from {} to {}; rule its condition out with --assume, or accept them all",
                      fault.mended.size(), fault.mended.front(), fault.mended.back()));
    }
    if (findings_.size() < kMostPlotted)
      finding.errors = ErrorsAlong(model, fault.alone, finding.witness);
    Add(std::move(finding));
  }
  constexpr size_t kMostPatches = 32;
  // A patch mends a graph, but not the path that the candidate takes.
  is_stuck_ =
      !diagnosis.is_mended || arena.contest().has_path() || ground_->patches.size() > kMostPatches;
  for (const Fault& fault : diagnosis.faults) ground_->patches.push_back(fault.patch);
  arena.Refresh();
  return true;
}

// Each site and each step was judged alone, so each that is wrong is a fault of its own.
void Examiner::AddSteps(const Arena& arena, const Trial& trial, const CheckResult& result) {
  Finding first = Describe(arena, trial, result.blame.value(), nullptr);
  first.errors = result.rewrites;
  for (const KernelResult& kernel : result.kernels) first.errors.push_back(kernel.site);
  Add(first);
  is_stuck_ = true;
  if (ground_->opponent != Opponent::kOwnRewrite) return;
  const auto add_if_wrong = [&](Culprit culprit, const std::string& name, const SiteResult& site) {
    if (site.comparison.agrees()) return;
    Add({.blame = {culprit, name, site}, .sizes = first.sizes, .witness = first.witness});
  };
  for (const SiteResult& site : result.rewrites) add_if_wrong(Culprit::kPass, "", site);
  for (const KernelResult& kernel : result.kernels)
    add_if_wrong(Culprit::kKernel, kernel.name, kernel.site);
}

void Examiner::Examine(Arena& arena, const CheckResult& result) {
  const size_t known = findings_.size();
  Trial trial = {arena.Ordinary(), Recipe{kOrdinaryKind}};
  // The outputs may have been wrong only in a later run.
  for (int run = 0; run < result.runs && result.runs > 1 && ground_->opponent == Opponent::kFile;
       ++run) {
    const NamedTensors inputs = InputsOfRun(arena.model(), arena.OrdinaryOptions(), run);
    if (!arena.referee().Try(inputs)) continue;
    trial = {inputs, Recipe{kOrdinaryKind, static_cast<uint64_t>(run)}};
    break;
  }
  const Blame& blame = result.blame.value();
  if (ground_->opponent != Opponent::kFile || blame.culprit != Culprit::kCandidate ||
      !ExamineGraph(arena, trial, /*is_subtle=*/!ground_->rules.tolerance)) {
    AddSteps(arena, trial, result);
  } else if (findings_.size() == known + 1 && trial.recipe->serial == 0) {
    // With one fault, these are the figures that the report gives for the outputs too.
    findings_.back().blame.site.value = blame.site.value;
    findings_.back().blame.site.comparison = blame.site.comparison;
  }
}

void Examiner::Examine(Arena& arena, const Trial& trial, const Difference& difference) {
  const bool is_file = ground_->opponent == Opponent::kFile;
  if (is_file && ExamineGraph(arena, trial, /*is_subtle=*/false)) return;
  InputOptions witness = arena.contest().inputs;
  witness.given = trial.inputs;
  // A candidate that fails to run would fail the questions in the same way.
  CheckResult result = difference.output.empty() ? CheckResult() : arena.contest().check(witness);
  if (!result.blame) {
    const bool has_graph = !is_file && arena.candidate() != nullptr;
    if (has_graph && ExamineGraph(arena, trial, /*is_subtle=*/false)) return;
    // The check has put the difference down to a runtime's way with NaN.
    std::ranges::copy(result.search.notes, std::back_inserter(notes_));
    if (!result.search.notes.empty()) return;
    result.blame =
        BlameOutput(arena.model(), difference,
                    arena.candidate() != nullptr ? Culprit::kKernel : Culprit::kCandidate);
  }
  AddSteps(arena, trial, result);
}

}  // namespace netparity::search
