#include "check/timing.h"

#include "kernels/libtorch/evaluate.h"
#include "runtime/context.h"
#include "runtime/tuning/stopwatch.h"

namespace netparity {
namespace {

constexpr size_t kMostRounds = 10000;
constexpr double kTurnMs = 20;

}  // namespace

Timing TimeAgainstEager(const Graph& model, const std::shared_ptr<const Plan>& plan,
                        const NamedTensors& inputs, double seconds) {
  Context context(plan);
  const Tensors bound = BindInputs(plan->graph, inputs);
  std::vector<double> own;
  std::vector<double> eager;
  std::vector<double> ratios;
  RepeatFor(seconds, kMostRounds, [&] {
    own.push_back(TimeTurn([&] { context.RunInPlace(bound); }, kTurnMs));
    const ScopedEagerOneDnn vendor_on;
    eager.push_back(TimeTurn([&] { Evaluate(model, inputs); }, kTurnMs));
    ratios.push_back(eager.back() / own.back());
  });
  return {.median_ms = Quantile(own, 0.5),
          .eager_median_ms = Quantile(eager, 0.5),
          .speedup = Quantile(ratios, 0.5),
          .speedup_low = Quantile(ratios, 0.25),
          .speedup_high = Quantile(ratios, 0.75),
          .rounds = static_cast<int>(ratios.size())};
}

std::vector<StepTiming> Profile(const std::shared_ptr<const Plan>& plan, const NamedTensors& inputs,
                                double seconds) {
  Context context(plan);
  const Tensors bound = BindInputs(plan->graph, inputs);
  context.RunInPlace(bound);
  const std::vector<Step>& steps = plan->schedule.steps;
  std::vector<std::vector<double>> times(steps.size());
  RepeatFor(seconds, kMostRounds, [&] {
    context.RunInPlace(bound, [&](const Step& step, const std::function<void()>& run) {
      times[&step - steps.data()].push_back(Milliseconds(run));
    });
  });
  std::vector<StepTiming> profile;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!times[i].empty()) profile.push_back({&steps[i], Quantile(times[i], 0.5)});
  }
  return profile;
}

}  // namespace netparity
