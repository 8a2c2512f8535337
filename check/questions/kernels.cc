#include "check/questions/kernels.h"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <vector>

#include "check/numerics/bf16.h"
#include "check/numerics/probe.h"
#include "check/numerics/rounding.h"
#include "graph/analysis/cost.h"
#include "kernels/libtorch/evaluate.h"
#include "runtime/run_alone.h"

namespace netparity {
namespace {

constexpr double kL2Factor = 16;

SiteResult Worst(const Step& step, const std::function<Comparison(size_t)>& compare) {
  SiteResult worst = {.nodes = step.node->sources(), .value = step.node->name()};
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    const Comparison comparison = compare(i);
    if (i > 0 && comparison.usage <= worst.comparison.usage) continue;
    worst.value = step.node->output(i).name();
    worst.comparison = comparison;
  }
  return worst;
}

SiteResult Judge(const Step& step, const Tensors& operands, const Tensors& got,
                 const Tensors& reference) {
  const Node& node = *step.node;
  if (step.is_reorder || IsDataMovement(node.op()) ||
      IsOneOf<Confine, RandomDraw, Snap, DynamicRange>(node.op())) {
    return Worst(step, [&](size_t i) { return CompareWithin(got[i], reference[i], 0); });
  }
  const Tensors exact = EvaluateOp(node.op(), operands, Precision::kFloat64);
  const auto judge = [&](const Tensors& plausible) {
    return Worst(step, [&](size_t i) {
      PooledErrors errors;
      errors.Add(got[i], reference[i], exact[i],
                 plausible.empty() ? Tensors() : Tensors{plausible[i]});
      return errors.Judge(kL2Factor);
    });
  };
  SiteResult first = judge({});
  // Both sides have the very same operands, so a threshold is no excuse.
  if (first.comparison.agrees() || IsDiscontinuous(node)) return first;
  Random random(kDefaultSeed);
  return judge(PlausibleResults(node, operands, random));
}

}  // namespace

SiteResult JudgeStep(const Step& step, const Tensors& operands, const Tensors& got) {
  const Tensors taken = AsKernelRounds(step, operands);
  return Judge(step, taken, got, step.is_reorder ? taken : EvaluateOp(step.node->op(), taken));
}

std::vector<KernelResult> CompareKernels(const Plan& plan, const NamedTensors& inputs) {
  const std::vector<Step>& steps = plan.schedule.steps;
  std::unordered_map<const Node*, std::vector<size_t>> steps_of;
  for (size_t index = 0; index < steps.size(); ++index)
    steps_of[steps[index].node].push_back(index);

  std::vector<KernelResult> results(steps.size());
  EvaluateWith(
      plan.graph, inputs, Precision::kDeclared, [&](const Node& node, const Tensors& operands) {
        Tensors reference = EvaluateOp(node.op(), operands);
        for (const size_t index : steps_of[&node]) {
          const Step& step = steps[index];
          const auto judge_on = [&](const Tensors& data) {
            return JudgeStep(step, data, RunAlone(plan, step, data));
          };
          if (step.is_reorder) {
            results[index] = {
                index,
                judge_on({*std::ranges::find(reference, step.outputs[0].type, &Tensor::type)})};
            continue;
          }
          results[index] = {index,
                            step.kernel.rounds_factors
                                ? judge_on(operands)
                                : Judge(step, operands, RunAlone(plan, step, operands), reference)};
          if (!NormalizesByData(node) || node.input(0).is_constant()) continue;
          Tensors quiet = operands;
          quiet[0] = Quietened(quiet[0]);
          results[index].site.comparison.Merge(judge_on(quiet).comparison);
        }
        return reference;
      });
  return results;
}

}  // namespace netparity
