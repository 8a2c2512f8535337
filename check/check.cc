#include "check/check.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "check/numerics/amplifiers.h"
#include "check/numerics/bf16.h"
#include "check/questions/executor.h"
#include "check/questions/joins.h"
#include "check/questions/kernels.h"
#include "check/questions/outputs.h"
#include "check/questions/rewrites.h"
#include "graph/analysis/codes.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"
#include "runtime/context.h"

namespace netparity {
namespace {

// Runs the plan twice. The second run starts from the arena that the first left behind.
NamedTensors RunTwice(Context& context, const NamedTensors& inputs, std::optional<Blame>& blame) {
  NamedTensors lent;
  for (const auto& [name, value] : inputs) lent.emplace(name, value.Clone());
  NamedTensors first = context.Run(lent);
  const NamedTensors second = context.Run(lent);
  const auto expect_same = [&](Value value, const std::string& name, const Tensor& got,
                               const Tensor& expected, std::string_view fault) {
    if (blame || got == expected) return;
    blame = {.culprit = Culprit::kExecutor,
             .site = {value.producer().sources(), name, CompareWithin(got, expected, 0)},
             .detail = fmt::format("{} {}", name, fault)};
  };
  const Graph& graph = context.plan().graph;
  for (const Value input : graph.inputs())
    expect_same(input, input.name(), lent.at(input.name()), inputs.at(input.name()),
                "was changed by the run");
  for (const auto& [name, value] : graph.outputs())
    expect_same(value, name, second.at(name), first.at(name), "differs between two runs");
  return first;
}

// The reference that rounds runs the rewritten graph, and so would share a rewrite's loss of
// accuracy.
std::optional<Blame> CompareUnrounded(const Graph& model, const Plan& plan,
                                      const CheckOptions& options, CheckResult& result) {
  CheckResult unrounded = {.runs = result.runs};
  std::optional<Blame> wrong = CompareOutputs(
      model, [&](const NamedTensors& inputs) { return Evaluate(plan.graph, inputs); }, options,
      unrounded);
  for (const std::string& doubt : unrounded.doubts) {
    if (std::ranges::count(result.doubts, doubt) == 0) result.doubts.push_back(doubt);
  }
  return wrong;
}

// If that goes well, it takes the place of the comparison of the whole, which chaos has spoilt.
bool CheckStretches(const Graph& model, Context& whole, const CheckOptions& options,
                    CheckResult& result) {
  const NamedTensors inputs = InputsOfRun(model, options.inputs, 0);
  const std::optional<Stretches> stretches = CutAtAmplifiers(model, inputs);
  if (!stretches) return false;
  Context context(Compile(stretches->graph, {.rewrite = whole.plan().rewrite}));
  CheckOptions on_stretches = options;
  on_stretches.inputs = {.given = stretches->inputs, .seed = options.inputs.seed};
  CheckResult parts = {.runs = 1};
  const Runner run = [&](const NamedTensors& given) { return context.Run(given); };
  if (CompareOutputs(stretches->graph, run, on_stretches, parts) || !parts.doubts.empty())
    return false;
  // That was another plan, and only the real one shows a fault in how it shares its memory.
  result.blame = WatchRun(whole, inputs);
  std::erase_if(result.doubts, IsChaosDoubt);
  parts.outputs.resize(model.outputs().size());
  result.outputs = std::move(parts.outputs);
  result.search.notes.push_back(fmt::format(
      "rounding errors leap at {}, so no two runtimes will give the same outputs; the stretches "
      "between those nodes were each checked from the reference's values",
      fmt::join(stretches->amplifiers, ", ")));
  return true;
}

// An output is beyond its bound, and every step is right.
void ExplainWithoutFault(Blame wrong, bool rounds, const CheckOptions& options,
                         CheckResult& result) {
  if (options.tolerance) {
    wrong.culprit = Culprit::kRounding;
    wrong.detail =
        fmt::format("every rewrite and kernel is right; the tolerance is tighter than {} allows",
                    rounds ? "bfloat16" : "float32");
    result.blame = std::move(wrong);
  } else {
    result.doubts.push_back(
        fmt::format("{} is beyond its bound although every step is right, so the net amplifies "
                    "rounding; {}",
                    wrong.site.value, options.cure));
  }
}

// The first two questions saw only the first run's inputs, and only the reference's values.
void AskOfEveryRun(const Graph& model, const Plan& plan, Context& context,
                   const CheckOptions& options, CheckResult& result) {
  for (int index = 0; index < result.runs && !result.blame; ++index) {
    const NamedTensors inputs = InputsOfRun(model, options.inputs, index);
    result.blame = WatchRun(context, inputs);
    if (!result.blame && index > 0)
      CheckRewrites(model, plan.graph, plan.rewrite, plan.decisions, inputs, result);
  }
}

bool IsOnlyChaosInDoubt(const CheckResult& result) {
  const auto is_excused = [](const OutputResult& output) {
    return output.comparison.agrees() || IsChaotic(output.errors);
  };
  return !result.blame && std::ranges::any_of(result.doubts, IsChaosDoubt) &&
         std::ranges::all_of(result.outputs, is_excused);
}

void CheckWhole(const Graph& model, const std::shared_ptr<const Plan>& plan,
                const CheckOptions& options, CheckResult& result) {
  Context context(plan);
  std::optional<Blame> unsteady;
  int runs = 0;
  const Runner run = [&](const NamedTensors& inputs) {
    return runs++ == 0 ? RunTwice(context, inputs, unsteady) : context.Run(inputs);
  };
  const bool rounds = RoundedStepCount(*plan) > 0;
  const Runner rounded = [&](const NamedTensors& inputs) { return EvaluateRounded(*plan, inputs); };
  std::optional<Blame> wrong =
      CompareOutputs(model, run, options, result, rounds ? rounded : nullptr);
  if (HasQuantizers(model) && !result.blame && !options.tolerance) {
    result.blame = unsteady ? unsteady : WatchRun(context, InputsOfRun(model, options.inputs, 0));
    if (!result.blame) ExcuseFlips(result);
    return;
  }
  if (rounds && !result.blame) {
    // A value that rounds the other way moves the outputs so far that a fault could hide behind it.
    result.blame = WatchRun(context, InputsOfRun(model, options.inputs, 0));
    if (!wrong && !options.tolerance) wrong = CompareUnrounded(model, *plan, options, result);
  }
  if (!unsteady && IsOnlyChaosInDoubt(result) && CheckStretches(model, context, options, result))
    return;
  if (!result.blame && !wrong && !unsteady)
    result.blame = CompareJoins(context, InputsOfRun(model, options.inputs, 0));
  if (result.blame || (!wrong && !unsteady)) return;

  AskOfEveryRun(model, *plan, context, options, result);

  if (!result.blame) result.blame = unsteady;
  if (result.blame) return;
  ExplainWithoutFault(wrong.value(), rounds, options, result);
}

}  // namespace

void CheckRewrites(const Graph& model, const Graph& rewritten, const RewriteOptions& options,
                   const std::vector<Decision>& decisions, const NamedTensors& inputs,
                   CheckResult& result) {
  result.rewrites = CompareRewrites(model, rewritten, decisions, inputs);
  const auto wrong = std::ranges::find_if(
      result.rewrites, [](const SiteResult& site) { return !site.comparison.agrees(); });
  if (wrong == result.rewrites.end()) return;
  // With no pass at fault, the plan was compiled from another graph.
  result.blame =
      FindWrongPass(model, options, inputs).value_or(Blame{Culprit::kCandidate, "", *wrong});
}

void CheckKernels(const Plan& plan, const NamedTensors& inputs, CheckResult& result) {
  result.kernels = CompareKernels(plan, inputs);
  for (auto& [step, site, name] : result.kernels) {
    name = plan.schedule.steps[step].kernel.name;
    if (!result.blame && !site.comparison.agrees()) result.blame = {Culprit::kKernel, name, site};
  }
}

CheckResult Check(const Graph& model, const std::shared_ptr<const Plan>& candidate,
                  const CheckOptions& options) {
  CheckResult result;
  const NamedTensors inputs = InputsOfRun(model, options.inputs, 0);
  options.progress("checking rewrites", 0);
  CheckRewrites(model, candidate->graph, candidate->rewrite, candidate->decisions, inputs, result);
  options.progress("checking kernels", 0.4);
  CheckKernels(*candidate, inputs, result);
  options.progress("checking outputs", 0.7);
  result.runs = result.blame ? 1 : RunCount(model, options);
  CheckWhole(model, candidate, options, result);

  const Coverage coverage = MeasureCoverage(*candidate);
  // Whoever asks for the reference itself wants float32 compared with float64.
  if (candidate->backend != kReferenceBackend &&
      ((coverage.nodes > 0 && coverage.nodes_on_backend == 0) || coverage.flop_share() == 0)) {
    result.doubts.push_back(fmt::format(
        "nothing was computed on {}, so the reference was compared with itself; `inspect` says why",
        candidate->backend));
  }
  result.Conclude();
  return result;
}

}  // namespace netparity
