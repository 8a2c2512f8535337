#include "check/timing.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "kernels/libtorch/evaluate.h"
#include "runtime/context.h"

namespace netparity {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kLeastRounds = 3;
constexpr size_t kMostRounds = 10000;

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double Milliseconds(const std::function<void()>& work) {
  const Clock::time_point start = Clock::now();
  work();
  return MillisecondsSince(start);
}

double Quantile(std::vector<double> values, double fraction) {
  const auto at = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

// The first run refills the caches after the other side's turn, and is not counted.
double TimeTurn(const std::function<void()>& work) {
  constexpr double kTurnMs = 20;
  work();
  const Clock::time_point start = Clock::now();
  std::vector<double> times = {Milliseconds(work)};
  while (MillisecondsSince(start) < kTurnMs) times.push_back(Milliseconds(work));
  return Quantile(times, 0.5);
}

void RepeatFor(double seconds, const std::function<void()>& round) {
  const Clock::time_point start = Clock::now();
  for (size_t done = 0; done < kMostRounds; ++done) {
    if (done >= kLeastRounds && MillisecondsSince(start) >= seconds * 1000) return;
    round();
  }
}

}  // namespace

Timing TimeAgainstEager(const Graph& model, const std::shared_ptr<const Plan>& plan,
                        const NamedTensors& inputs, double seconds) {
  Context context(plan);
  const Tensors bound = BindInputs(plan->graph, inputs);
  std::vector<double> own;
  std::vector<double> eager;
  std::vector<double> ratios;
  RepeatFor(seconds, [&] {
    own.push_back(TimeTurn([&] { context.RunInPlace(bound); }));
    const ScopedEagerOneDnn vendor_on;
    eager.push_back(TimeTurn([&] { Evaluate(model, inputs); }));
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
  RepeatFor(seconds, [&] {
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
