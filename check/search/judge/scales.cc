#include "check/search/judge/scales.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

namespace netparity::search {
namespace {

constexpr int kOctaves = 256;
using Counts = std::array<int64_t, kOctaves>;

int OctaveOf(double value) {
  return std::clamp(std::ilogb(value), -kOctaves / 2, (kOctaves / 2) - 1) + (kOctaves / 2);
}

Counts CountOctaves(std::span<const double> values) {
  Counts counts = {};
  for (const double value : values) {
    if (value != 0 && std::isfinite(value)) ++counts.at(OctaveOf(value));
  }
  return counts;
}

// The magnitude below which lies that share of the values in octaves [first, end).
double Quantile(const Counts& counts, int first, int end, double share) {
  const auto total = std::reduce(counts.begin() + first, counts.begin() + end);
  auto left = static_cast<int64_t>(share * static_cast<double>(total));
  int octave = first;
  while (octave + 1 < end && left >= counts.at(octave)) left -= counts.at(octave++);
  return std::ldexp(1, octave - (kOctaves / 2));
}

// For each octave, the median of its tier. Tiers are parted by octaves that hold nothing.
std::array<double, kOctaves> TierMedians(const Counts& counts) {
  constexpr int kGap = 6;
  std::array<double, kOctaves> medians = {};
  int first = 0;
  int last_held = -1;
  for (int octave = 0; octave <= kOctaves; ++octave) {
    if (octave < kOctaves && counts.at(octave) == 0) continue;
    if (last_held >= 0 && (octave == kOctaves || octave - last_held > kGap)) {
      std::fill(medians.begin() + first, medians.begin() + octave,
                Quantile(counts, first, octave, 0.5));
      first = octave;
    }
    last_held = octave;
  }
  return medians;
}

}  // namespace

std::vector<double> ElementScales(const Tensor& values) {
  constexpr int64_t kLeastPooled = 512;
  constexpr size_t kLeastInLine = 4;
  const std::span x = values.values<double>();
  std::vector<double> scales(x.size());
  std::ranges::transform(x, scales.begin(), [](double value) { return std::abs(value); });
  if (values.size() < kLeastPooled) return scales;

  const size_t width = values.shape().back();
  const size_t height = x.size() / width;
  std::vector<double> rows(height, width < kLeastInLine ? INFINITY : 0);
  std::vector<double> columns(width, height < kLeastInLine ? INFINITY : 0);
  for (size_t i = 0; i < x.size(); ++i) {
    rows[i / width] = std::fmax(rows[i / width], scales[i]);
    columns[i % width] = std::fmax(columns[i % width], scales[i]);
  }
  const std::array medians = TierMedians(CountOctaves(x));
  for (size_t i = 0; i < x.size(); ++i) {
    const double typical = medians.at(OctaveOf(x[i]));
    scales[i] = std::max(scales[i], std::min({typical, rows[i / width], columns[i % width]}));
  }
  return scales;
}

double SmallMagnitude(const Tensor& tensor) {
  const Tensor wide = tensor.ConvertedTo(DType::kF64);
  const Counts counts = CountOctaves(wide.values<double>());
  return std::min(1.0, Quantile(counts, 0, kOctaves, 0.1));
}

}  // namespace netparity::search
