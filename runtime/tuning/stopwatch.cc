#include "runtime/tuning/stopwatch.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <vector>

namespace netparity {

double Milliseconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double Quantile(std::vector<double> values, double fraction) {
  const auto at = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

void RepeatFor(double seconds, size_t most_rounds, const std::function<void()>& round) {
  constexpr size_t kLeastRounds = 3;
  double spent = 0;
  for (size_t done = 0; done < kLeastRounds || (done < most_rounds && spent < seconds * 1000);
       ++done)
    spent += Milliseconds(round);
}

double TimeTurn(const std::function<void()>& work, double milliseconds) {
  work();
  std::vector<double> times = {Milliseconds(work)};
  for (double spent = times[0]; spent < milliseconds;)
    spent += times.emplace_back(Milliseconds(work));
  return Quantile(times, 0.5);
}

}  // namespace netparity
