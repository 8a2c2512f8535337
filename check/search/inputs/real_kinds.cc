#include "check/search/inputs/real_kinds.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace netparity::search {
namespace {

enum class Pattern : std::uint8_t {
  kNormal,
  kPositive,
  kNegative,
  kHalfZeros,
  kZeroRows,
  kMultiples,  // Of the scale, so that there are ties and halves.
  kCounts,     // Whole numbers up to the scale.
  kFlatRows,
  kFlat,
  kOffset,  // Noise of 1 on the scale.
  kQuiet,   // Noise of the scale on 1.
  kOutliers,
  kMagnitudes,  // From the scale to its reciprocal.
  kLandmarks,
  kEqual,  // To the other inputs.
  kClose,  // Likewise, but for noise of 1.
  kMissing,
  kMixed,  // Each slice of the first axis is of another kind.
};

struct Kind {
  Pattern pattern;
  double scale = 1;
};

using enum Pattern;
constexpr auto kKinds = std::to_array<Kind>({
    {kNormal},        {kNormal, 16},       {kMixed},
    {kNormal, 1e-3},  {kMultiples, 0.5},   {kNormal, 150},
    {kZeroRows},      {kOffset, 1e3},      {kLandmarks},
    {kMissing},       {kNegative, 3},      {kHalfZeros},
    {kPositive, 0.3}, {kFlat, 0},          {kCounts, 255},
    {kNormal, 4},     {kNormal, 1e-6},     {kOutliers, 1e4},
    {kFlatRows, 2},   {kClose, 3e6},       {kEqual},
    {kNormal, 3e4},   {kMagnitudes, 1e-5}, {kCounts, 3},
    {kPositive, 40},  {kNegative, 300},    {kNormal, 0.03},
    {kOffset, 1e6},   {kQuiet, 1e-3},      {kFlat, 1},
    {kNormal, 50},    {kPositive, 1e-4},   {kPositive, 1e-9},
    {kNormal, 1e-12}, {kPositive, 1e5},    {kNegative, 3e4},
    {kOffset, -50},   {kMultiples, 0.125}, {kOutliers, 100},
    {kEqual, 1e3},    {kOffset, 100},      {kOutliers, 1e7},
    {kPositive, 2},
});

double Normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.Uniform(0, 1)));
  return radius * std::cos(random.Uniform(0, 2 * std::numbers::pi));
}

// One of them, or a neighbour.
double Landmark(const Domain& domain, Random& random) {
  if (domain.landmarks.empty()) return 0;
  const double value = domain.landmarks[random.Word() % domain.landmarks.size()];
  constexpr auto kFactors = std::to_array<double>({1, 1, 1, 1, -1, 0.5, 0.999, 1.001});
  return value * kFactors.at(random.Word() % kFactors.size());
}

struct Sources {
  Random own;
  Random shared;
  // Drawn once for the whole, and once for each row.
  double whole;
  double row = 0;
};

double Element(const Domain& domain, Kind kind, Sources& from) {
  const double noise = Normal(from.own);
  const auto one_in = [&](uint64_t count) { return from.own.Word() % count == 0; };
  const double scale = kind.scale;
  switch (kind.pattern) {
    case kNormal:
    case kMixed:
      break;
    case kPositive:
      return scale * std::abs(noise);
    case kNegative:
      return -scale * std::abs(noise);
    case kHalfZeros:
      return one_in(2) ? 0 : noise;
    case kZeroRows:
      return from.row < 0 ? 0 : noise;
    case kMultiples:
      return (scale * std::round(4 * noise)) + 0.0;  // Adding turns -0 into 0.
    case kCounts:
      return std::floor(from.own.Uniform(0, scale + 1));
    case kFlatRows:
      return scale * from.row;
    case kFlat:
      return (scale * from.whole) + 0.0;
    case kOffset:
      return scale + noise;
    case kQuiet:
      return 1 + (scale * noise);
    case kOutliers:
      return one_in(12) ? scale * noise : noise;
    case kMagnitudes:
      return noise * std::pow(scale, from.own.Uniform(-1, 1));
    case kLandmarks:
      return one_in(4) ? noise : Landmark(domain, from.own);
    case kEqual:
      return scale * Normal(from.shared);
    case kClose:
      return (scale * from.shared.Uniform(1, 2)) + noise;
    case kMissing:
      return one_in(6) ? NAN : noise;
  }
  return scale * noise;
}

}  // namespace

int RealKindCount() { return kKinds.size(); }

void FillReals(const Domain& domain, const Shape& shape, int kind, DrawSeeds seeds,
               std::span<double> values) {
  Sources from = {Random(seeds.own), Random(seeds.shared), 0};
  from.whole = Normal(from.own);
  const size_t row = shape.size() < 2 ? 1 : shape.back();
  const size_t slice = shape.empty() ? 1 : ElementCount(shape, 1, std::ssize(shape));
  Kind current = kKinds.at(kind);
  const bool is_mixed = current.pattern == kMixed;
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_mixed && i % slice == 0) current = kKinds.at(from.own.Word() % kKinds.size());
    if (i % row == 0) from.row = Normal(from.own);
    values[i] = Element(domain, current, from);
  }
}

}  // namespace netparity::search
