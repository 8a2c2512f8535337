#include "check/timing.h"

#include <algorithm>
#include <span>
#include <unordered_map>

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
  std::unordered_map<const Step*, std::vector<double>> apart;
  std::unordered_map<const Step*, std::vector<double>> joined;
  const auto into = [](auto& times) {
    return [&times](const Step& step, const std::function<void()>& run) {
      times[&step].push_back(Milliseconds(run));
    };
  };
  RepeatFor(seconds, kMostRounds, [&] {
    if (!plan->schedule.joins.empty()) context.RunJoined(bound, into(joined));
    context.RunInPlace(bound, into(apart));
  });
  std::vector<StepTiming> profile;
  for (const Step& step : steps) {
    if (apart.contains(&step))
      profile.push_back({&step, Quantile((joined.contains(&step) ? joined : apart)[&step], 0.5)});
  }
  for (const Join& join : plan->schedule.joins) {
    if (!joined.contains(&join.whole)) continue;
    const auto place = [&](size_t index) {
      return std::ranges::lower_bound(profile, steps.data() + index, {}, &StepTiming::step);
    };
    const std::span parts(place(join.first), place(join.end));
    double sum = 0;
    for (const StepTiming& part : parts) sum += part.median_ms;
    const double whole = Quantile(joined[&join.whole], 0.5);
    for (StepTiming& part : parts) part.median_ms *= whole / sum;
  }
  return profile;
}

}  // namespace netparity
