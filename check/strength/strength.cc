#include "check/strength/strength.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "check/check.h"
#include "check/questions/sites.h"
#include "check/strength/injection.h"
#include "graph/analysis/cost.h"
#include "graph/error.h"
#include "graph/support/random.h"
#include "kernels/libtorch/evaluate.h"
#include "kernels/plain/layouts.h"
#include "runtime/context.h"

namespace netparity {
namespace {

// A bug at a node of the model, or of the plan.
struct Target {
  const Node* node;
  Bug bug;
  // The nodes that are compared as one with it, in the same graph.
  Nodes group;
  // The step that gives their result, if one does any work.
  const Step* step = nullptr;
};

// A seeded choice, in the old order.
void KeepSome(std::vector<Target>& targets, size_t count, Random& random) {
  while (targets.size() > count) targets.erase(targets.begin() + (random.Word() % targets.size()));
}

// How far the bug moves the results of these nodes in float64, as a share of their largest value.
double Effect(const Target& target, const Nodes& nodes, const NamedTensors& values) {
  const Graph right = Extract(nodes);
  Graph wrong = right.Clone();
  target.bug.Inject(wrong, wrong.FindValue(target.node->name()).value().producer());
  const NamedTensors got = Evaluate(wrong, values, Precision::kFloat64);
  double effect = 0;
  for (const auto& [name, expected] : Evaluate(right, values, Precision::kFloat64)) {
    effect = std::max(effect, CompareWithin(got.at(name), expected, LargestValue(expected)).usage);
  }
  return effect;
}

class Experiment {
 public:
  Experiment(const Graph& model, const CompileOptions& compile, const CheckOptions& options)
      : model_(&model),
        compile_(compile),
        options_{options.inputs, options.tolerance},
        inputs_(MakeInputs(model, options.inputs)),
        expected_(Evaluate(model, inputs_)),
        plan_(Compile(model, compile)),
        context_(plan_) {}

  std::vector<Target> Targets(Culprit culprit) const {
    std::vector<Target> targets;
    std::unordered_set<const Node*> seen;
    const Twins twins(*model_, plan_->graph);
    for (const Step& step : plan_->schedule.steps) {
      if (step.is_reorder) continue;
      Nodes group = {step.node};
      if (culprit == Culprit::kPass) {
        group = twins.NodesBefore(*step.node);
      }
      for (const Node* node : group) {
        if (!seen.insert(node).second) continue;
        for (Bug& bug : PlausibleBugs(*node))
          targets.push_back({node, std::move(bug), group, step.kernel.is_view() ? nullptr : &step});
      }
    }
    return targets;
  }

  // Comes before the bugs of that kind.
  void CacheValues(Culprit culprit) {
    values_.clear();
    values_ = EvaluateAllValues(culprit == Culprit::kPass ? *model_ : plan_->graph, inputs_);
  }

  // None if the bug has no effect.
  std::optional<Injection> Try(Culprit culprit, const Target& target, bool full) {
    Injection injection = {culprit, target.bug.kind, target.node->sources()};
    if (!full && target.step != nullptr) TryOnSite(target, injection);
    if (injection.caught) return injection;
    const double own_effect = Effect(target, {target.node}, values_);
    if (own_effect == 0) return std::nullopt;

    const auto plan = Compile(*model_, WithBug(compile_, culprit, target));
    Record(target, Check(*model_, plan, options_), Context(plan).Run(inputs_), injection);
    injection.fully_checked = true;
    if (injection.caught) return injection;
    const double effect = Effect(target, target.group, values_);
    injection.explanation =
        effect == 0
            ? fmt::format("the change is gone by the end of {}",
                          fmt::join(SourcesOf(target.group), "+"))
            : fmt::format(
                  "it moves the result by {:.1e} of its largest value, which is within rounding",
                  effect);
    return injection;
  }

 private:
  static CompileOptions WithBug(const CompileOptions& options, Culprit culprit,
                                const Target& target) {
    return (culprit == Culprit::kPass ? WithWrongPass : WithWrongKernel)(
        options, target.node->name(), target.bug);
  }

  void TryOnSite(const Target& target, Injection& injection) {
    const Graph site = Extract(target.group);
    CheckResult result;
    NamedTensors wrong;
    if (injection.culprit == Culprit::kPass) {
      const RewriteOptions options = WithBug(compile_, Culprit::kPass, target).rewrite;
      const Rewritten rewritten = Rewrite(site, options);
      CheckRewrites(site, rewritten.graph, options, rewritten.decisions, values_, result);
      wrong = Evaluate(rewritten.graph, values_);
    } else {
      const CompileOptions placed = {
          .rewrite = {.backend = plan_->backend, .passes = std::vector<std::string>()},
          .kernels = compile_.kernels};
      const auto plan = Compile(site, WithBug(placed, Culprit::kKernel, target));
      CheckKernels(*plan, values_, result);
      wrong = Context(plan).Run(values_);
    }
    if (result.blame) Record(target, result, RunPatched(*target.step, wrong), injection);
  }

  // The plan's outputs when one step gives other results.
  NamedTensors RunPatched(const Step& patched, const NamedTensors& results) {
    const Tensors& outputs = context_.RunInPlace(
        BindInputs(plan_->graph, inputs_), [&](const Step& step, const std::function<void()>& run) {
          run();
          for (size_t i = 0; &step == &patched && i < step.outputs.size(); ++i) {
            if (!results.contains(step.node->output(i).name())) continue;
            const Tensor value =
                ToLayout(results.at(step.node->output(i).name()), step.outputs[i].layout);
            std::memcpy(context_.Memory(step.outputs[i]).mutable_data(), value.data(),
                        value.byte_size());
          }
        });
    NamedTensors named;
    for (size_t i = 0; i < outputs.size(); ++i)
      named.emplace(plan_->graph.outputs()[i].name, outputs[i]);
    return named;
  }

  void Record(const Target& target, const CheckResult& result, const NamedTensors& outputs,
              Injection& injection) const {
    injection.caught = result.blame.has_value();
    injection.caught_by_allclose = FindDifference(outputs, expected_).has_value();
    if (!result.blame) return;
    const auto includes = [](const std::vector<std::string>& all,
                             const std::vector<std::string>& some) {
      return std::ranges::all_of(
          some, [&](const std::string& name) { return std::ranges::count(all, name) > 0; });
    };
    const Blame& blame = *result.blame;
    injection.blamed = blame.culprit == injection.culprit && blame.name == kInjectedBug &&
                       includes(blame.site.nodes, injection.nodes) &&
                       includes(SourcesOf(target.group), blame.site.nodes);
  }

  const Graph* model_;
  CompileOptions compile_;
  CheckOptions options_;
  NamedTensors inputs_;
  NamedTensors expected_;
  std::shared_ptr<const Plan> plan_;
  Context context_;
  NamedTensors values_;
};

}  // namespace

Strength MeasureStrength(const Graph& model, const CompileOptions& compile,
                         const StrengthOptions& options) {
  // Below this much arithmetic for all the bugs together, each gets a whole check.
  constexpr double kCheapFlops = 1e10;
  constexpr std::array kCulprits = {Culprit::kPass, Culprit::kKernel};
  Experiment experiment(model, compile, options.check);
  std::array targets = {experiment.Targets(kCulprits[0]), experiment.Targets(kCulprits[1])};
  const size_t each = std::min(targets[0].size(), targets[1].size());
  const bool full = options.full || FlopCount(model) * 2 * static_cast<double>(each) < kCheapFlops;

  Strength strength;
  Random random(options.check.inputs.seed, /*stream=*/0xB06);
  for (size_t half = 0; half < targets.size() && each > 0; ++half) {
    KeepSome(targets.at(half), each, random);
    const size_t sample = random.Word() % each;
    experiment.CacheValues(kCulprits.at(half));
    for (size_t i = 0; i < each; ++i) {
      options.check.progress(
          "injecting bugs", static_cast<double>((half * each) + i) / static_cast<double>(2 * each));
      if (std::optional<Injection> injection =
              experiment.Try(kCulprits.at(half), targets.at(half)[i], full || i == sample)) {
        strength.injections.push_back(*std::move(injection));
      } else {
        ++strength.without_effect;
      }
    }
  }
  return strength;
}

}  // namespace netparity
