#include "check/candidates/sketches.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <tuple>

#include "check/numerics/compare.h"
#include "graph/support/random.h"

namespace netparity {
namespace {

double Average(const Sketch& sketch) {
  return std::reduce(sketch.means.begin(), sketch.means.end()) /
         static_cast<double>(sketch.means.size());
}

}  // namespace

Sketch::Sketch(const Tensor& tensor) {
  const size_t parts = means.size() - 1;
  DispatchDType(tensor.dtype(), [&]<typename T> {
    uint64_t index = 0;
    for (const T element : tensor.values<T>()) {
      const auto value = static_cast<double>(element);
      const double weight = (2 * ToUnitInterval(RandomWord(0, index))) - 1;
      const bool is_ordinary = IsOrdinary(value);
      means[is_ordinary ? index % parts : parts] += weight * (is_ordinary ? value : 1);
      ++index;
    }
  });
  const size_t terms = (tensor.size() / parts) + 1;
  for (double& mean : means) mean /= static_cast<double>(terms);
}

double Sketch::DistanceTo(const Sketch& other) const {
  double distance = 0;
  for (size_t i = 0; i < means.size(); ++i)
    distance = std::max(distance, std::abs(means[i] - other.means[i]));
  return distance;
}

void SketchIndex::Add(const Entry& entry) {
  by_mean_[format_as(entry.value.type())].emplace(Average(entry.sketch), entries_.size());
  entries_.push_back(entry);
}

std::vector<size_t> SketchIndex::Near(const TensorType& type, const Sketch& sketch, double bound,
                                      size_t expected) const {
  constexpr size_t kReach = 32;
  constexpr size_t kMostTries = 4;
  // Going to a far value costs a walk through the graph, so it must be plainly closer.
  constexpr double kFarPenalty = 4;
  const auto of_type = by_mean_.find(format_as(type));
  if (of_type == by_mean_.end()) return {};
  std::vector<std::tuple<double, size_t, size_t>> ranked;
  const auto consider = [&](size_t position) {
    const double distance = sketch.DistanceTo(entries_[position].sketch);
    if (distance > bound || entries_[position].value.type() != type) return;
    const size_t gap = std::max(position, expected) - std::min(position, expected);
    ranked.emplace_back(distance * (gap > kReach ? kFarPenalty : 1), gap, position);
  };
  for (size_t i = expected - std::min(expected, kReach);
       i < std::min(expected + kReach + 1, entries_.size()); ++i)
    consider(i);
  auto above = of_type->second.lower_bound(Average(sketch));
  auto below = above;
  for (size_t i = 0; i < kReach; ++i) {
    if (above != of_type->second.end()) consider(above++->second);
    if (below != of_type->second.begin()) consider((--below)->second);
  }

  std::ranges::sort(ranked);
  ranked.erase(std::ranges::unique(ranked).begin(), ranked.end());
  std::vector<size_t> positions;
  for (size_t i = 0; i < std::min(ranked.size(), kMostTries); ++i)
    positions.push_back(std::get<2>(ranked[i]));
  return positions;
}

}  // namespace netparity
