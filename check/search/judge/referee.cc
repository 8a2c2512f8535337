#include "check/search/judge/referee.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "check/candidates/structure.h"
#include "check/numerics/rounding.h"
#include "check/search/judge/export_referee.h"
#include "check/search/judge/noise.h"
#include "check/search/judge/scales.h"
#include "check/search/judge/suspects.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::search {
namespace {

// As shares of an element's scale, what a candidate may lose to rounding beyond the model's own
// noise: as a file, and with kernels of its own, where that is all that can be measured.
constexpr double kLossOfFile = 1e-3;
constexpr double kLossOfKernels = 1e-4;

// Those on which the two graphs differ even in float64, by more than the rounding of either.
Suspects DifferInMeaning(Suspects suspects, const Graph& model, const Graph& candidate,
                         const NamedTensors& shared, const Rules& rules, Budget& budget) {
  const double work = kWideWork * WorkOf(model);
  budget.Spend(2 * work);
  const NamedTensors ours = ExactOutputs(model, shared);
  const NamedTensors theirs = ExactOutputs(candidate, shared);
  for (Suspect& suspect : suspects) {
    suspect.exact = At(ours, suspect);
    suspect.error = std::min(Distance(At(theirs, suspect), suspect.exact),
                             Distance(suspect.got, suspect.exact));
    suspect.bound = std::max(kNegligible / 2 * suspect.scale,
                             kNoiseFactor * Distance(suspect.expected, suspect.exact));
  }
  std::erase_if(suspects, [](const Suspect& suspect) { return suspect.error <= suspect.bound; });
  const size_t count = suspects.size();
  for (int run = 0;
       run < kMostSamples && !suspects.empty() && !IsPlain(suspects, count, run, model); ++run) {
    budget.Spend(2 * work);
    const Noise noise = {
        .sample = SampleOf(run), .in_constants = true, .wraps_integers = rules.wraps_integers};
    Excuse(suspects, NoisyOutputs(model, shared, noise), kNoiseFactor);
    if (suspects.empty()) break;

    const NamedTensors noisy = NoisyOutputs(candidate, shared, noise);
    // A candidate that gives NaN either way has not been moved by the noise.
    for (Suspect& suspect : suspects) {
      const double clean = At(theirs, suspect);
      if (noisy.contains(*suspect.output) && std::isfinite(clean))
        suspect.bound = std::max(suspect.bound, kNoiseFactor * Distance(At(noisy, suspect), clean));
    }
    std::erase_if(suspects, [](const Suspect& suspect) { return suspect.error <= suspect.bound; });
  }
  return suspects;
}

// Those on which the candidate is far less accurate than the model.
Suspects LoseAccuracy(Suspects suspects, const Graph& model, const NamedTensors& inputs,
                      bool has_kernels, const Rules& rules, Budget& budget) {
  const double loss = has_kernels ? kLossOfKernels : kLossOfFile;
  std::erase_if(suspects, [&](const Suspect& suspect) {
    return Distance(suspect.got, suspect.expected) <= loss * suspect.scale;
  });
  if (suspects.empty()) return suspects;
  const double work = kWideWork * WorkOf(model);
  budget.Spend(work);
  const NamedTensors exact = ExactOutputs(model, inputs);
  for (Suspect& suspect : suspects) {
    suspect.exact = At(exact, suspect);
    suspect.error = Distance(suspect.got, suspect.exact);
    suspect.bound = std::max(loss * suspect.scale, 32 * Distance(suspect.expected, suspect.exact));
  }
  std::erase_if(suspects, [](const Suspect& suspect) { return suspect.error <= suspect.bound; });
  const size_t count = suspects.size();
  for (int run = 0;
       run < kMostSamples && !suspects.empty() && !IsPlain(suspects, count, run, model); ++run) {
    budget.Spend(work);
    Excuse(suspects,
           NoisyOutputs(model, inputs,
                        {.sample = SampleOf(run),
                         .in_tiles = has_kernels,
                         .wraps_integers = rules.wraps_integers}),
           2 * kNoiseFactor);
    // Where rounding decides the whole value, it may as well give NaN.
    std::erase_if(suspects, [](const Suspect& suspect) {
      return std::isinf(suspect.error) && suspect.bound > kNoiseFactor * suspect.scale;
    });
  }
  return suspects;
}

std::optional<Difference> FindMisfit(const Graph& model, const NamedTensors& got) {
  for (const auto& [name, value] : model.outputs()) {
    if (!got.contains(name))
      return Difference{name, {INFINITY}, fmt::format("the output {} is missing", name)};
    if (got.at(name).type() == value.type()) continue;
    return Difference{
        name,
        {INFINITY},
        fmt::format("the output {} is {}, expected {}", name, got.at(name).type(), value.type())};
  }
  return std::nullopt;
}

}  // namespace

bool WrapsIntegers(const Graph& model, const NamedTensors& ordinary_inputs) {
  Values products;
  for (const Node* node : ComputedNodes(model)) {
    if (node->Is<Binary>() && IsInteger(node->output().dtype())) products.push_back(node->output());
  }
  bool wraps = false;
  EvaluateWith(Extract(NodesBehind(products, [](Value /*value*/) { return false; })),
               ordinary_inputs, Precision::kDeclared,
               [&](const Node& node, const Tensors& operands) {
                 wraps |= OverflowsIntegers(node, operands);
                 return EvaluateOp(node.op(), operands);
               });
  return wraps;
}

bool Includes(const NamedTensors& inputs, const NamedTensors& some) {
  return std::ranges::all_of(some, [&](const auto& entry) {
    return inputs.contains(entry.first) && inputs.at(entry.first) == entry.second;
  });
}

OutputScales MeasureScales(const NamedTensors& ordinary_outputs) {
  OutputScales scales;
  for (const auto& [name, output] : ordinary_outputs)
    scales[name] = {SmallMagnitude(output), LargestValue(output)};
  return scales;
}

Referee::Referee(const Graph& model, const Graph* candidate, Runner run, Rules rules,
                 Budget& budget)
    : model_(&model),
      run_(std::move(run)),
      rules_(std::move(rules)),
      budget_(&budget),
      model_work_(WorkOf(model)) {
  if (rules_.original) return;
  if (run_) {
    model_part_ = model.Clone();
    if (candidate != nullptr) candidate_part_ = candidate->Clone();
  } else {
    budget.Spend(WorkOfNodes(model.nodes().size()));
    std::tie(model_part_, candidate_part_) = DifferingParts(model, *candidate);
  }
  for (const Value input : model_part_.inputs()) shared_.insert(input.name());
  for (const Value input : candidate_part_ ? candidate_part_->inputs() : Values())
    shared_.insert(input.name());
}

std::optional<NamedTensors> Referee::RunModel(const NamedTensors& inputs, const Watcher& watch,
                                              NamedTensors& shared) const {
  budget_->Spend(model_work_);
  try {
    return EvaluateWith(*model_, inputs, Precision::kDeclared,
                        [&](const Node& node, const Tensors& operands) {
                          if (watch) watch(node, operands, /*is_candidate=*/false);
                          Tensors results = EvaluateOp(node.op(), operands);
                          for (const Value value : node.outputs()) {
                            if (shared_.contains(value.name()))
                              shared.emplace(value.name(), results[value.index()]);
                          }
                          return results;
                        });
  } catch (const Error&) {
    return std::nullopt;  // An index past a table, say.
  }
}

std::optional<Difference> Referee::Try(const NamedTensors& inputs, const Watcher& watch) const {
  if (!Includes(inputs, rules_.path_inputs)) return std::nullopt;
  NamedTensors shared = inputs;
  const std::optional<NamedTensors> expected = RunModel(inputs, watch, shared);
  if (rules_.original) return JudgeExport(*model_, inputs, expected, rules_, *budget_);
  if (!expected) return std::nullopt;
  if (rules_.judge_steps) {
    budget_->Spend((run_ ? 6 : 3) * kWideWork * model_work_);
    const auto is_finite = [](const auto& output) { return AllFinite(output.second); };
    const std::optional<Blame> blame =
        std::ranges::all_of(*expected, is_finite) ? rules_.judge_steps(inputs) : std::nullopt;
    if (!blame) return std::nullopt;
    return Difference{blame->site.value, blame->site.comparison, blame->detail};
  }
  budget_->Spend(run_ ? model_work_ / 2 : WorkOf(*candidate_part_));
  NamedTensors got;
  try {
    got = run_ ? run_(inputs)
               : EvaluateWith(*candidate_part_, shared, Precision::kDeclared,
                              [&](const Node& node, const Tensors& operands) {
                                if (watch) watch(node, operands, /*is_candidate=*/true);
                                return EvaluateOp(node.op(), operands);
                              });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnsupported) throw;
    return Difference{"", {INFINITY}, fmt::format("only the candidate fails: {}", error.what())};
  }
  if (std::optional<Difference> misfit = FindMisfit(model_part_, got)) return misfit;
  try {
    return Judge(inputs, shared, *expected, got);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnsupported) throw;
    return std::nullopt;  // Rounding alone can carry an index past its table.
  }
}

std::optional<Difference> Referee::Judge(const NamedTensors& inputs, const NamedTensors& shared,
                                         const NamedTensors& expected,
                                         const NamedTensors& got) const {
  Suspects suspects;
  for (const auto& [name, value] : model_part_.outputs())
    AddSuspects(name, got.at(name), expected.at(name), rules_, suspects);
  if (suspects.empty()) return std::nullopt;
  KeepWorst(suspects);
  if (candidate_part_) {
    const Suspects wrong =
        DifferInMeaning(suspects, model_part_, *candidate_part_, shared, rules_, *budget_);
    if (!wrong.empty()) return ToDifference(wrong, expected, "");
  }
  const Suspects lost = LoseAccuracy(suspects, *model_, inputs, run_ != nullptr, rules_, *budget_);
  if (lost.empty()) return std::nullopt;
  return ToDifference(
      lost, expected,
      run_ ? ""
           : "the two agree in float64, but in float32 the candidate overflows or loses digits");
}

}  // namespace netparity::search
