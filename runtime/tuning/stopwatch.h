#pragma once

#include <functional>
#include <vector>

namespace netparity {

double Milliseconds(const std::function<void()>& work);

double Quantile(std::vector<double> values, double fraction);

// Repeats a round for about that long, and at least three times.
void RepeatFor(double seconds, size_t most_rounds, const std::function<void()>& round);

// The median of the runs that fit in that time. A first one refills the caches after another's
// turn, and is not counted.
double TimeTurn(const std::function<void()>& work, double milliseconds);

}  // namespace netparity
