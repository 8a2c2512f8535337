#include "check/search/judge/suspects.h"

#include <algorithm>
#include <cmath>

#include "check/numerics/rounding.h"
#include "check/search/judge/scales.h"

namespace netparity::search {

double Distance(double a, double b) {
  if (a == b) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : INFINITY;
}

double At(const NamedTensors& outputs, const Suspect& suspect) {
  return outputs.at(*suspect.output).At(suspect.index);
}

void AddSuspects(const std::string& name, const Tensor& got, const Tensor& expected,
                 const Rules& rules, Suspects& suspects) {
  if (got == expected) return;
  const Tensor wide_got = got.ConvertedTo(DType::kF64);
  const Tensor wide_expected = expected.ConvertedTo(DType::kF64);
  const std::span theirs = wide_got.values<double>();
  const std::span ours = wide_expected.values<double>();
  const bool is_float = IsFloat(got.dtype());
  const std::vector<double> scales =
      is_float ? ElementScales(wide_expected) : std::vector<double>(ours.size());
  const OutputScale usual = rules.scales.contains(name) ? rules.scales.at(name) : OutputScale{1, 1};
  // An absolute tolerance was chosen for outputs of the usual size.
  Tolerance tolerance = is_float ? rules.tolerance.value_or(Tolerance{0, 0}) : Tolerance{0, 0};
  if (usual.largest > 0) tolerance.atol *= std::max(1.0, LargestValue(expected) / usual.largest);
  const double floor = is_float ? 8 * UnitRoundoff(DType::kF32) * usual.small : 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    const double allowed = std::max(
        {kNegligible * scales[i], floor, tolerance.atol + (tolerance.rtol * std::abs(ours[i]))});
    if (std::isfinite(ours[i]) && Distance(theirs[i], ours[i]) > allowed) {
      suspects.push_back({&name, static_cast<int64_t>(i), theirs[i], ours[i],
                          is_float ? scales[i] + (usual.small / 10) : 0});
    }
  }
}

void KeepWorst(Suspects& suspects) {
  constexpr size_t kMost = 1 << 14;
  if (suspects.size() <= kMost) return;
  const size_t step = (suspects.size() / kMost) + 1;
  const auto share = [](const Suspect& s) {
    return Distance(s.got, s.expected) / (s.scale + 1e-300);
  };
  Suspects kept;
  for (size_t start = 0; start < suspects.size(); start += step) {
    const auto group = std::span(suspects).subspan(start, std::min(step, suspects.size() - start));
    kept.push_back(*std::ranges::max_element(group, {}, share));
  }
  suspects = kept;
}

void Excuse(Suspects& suspects, const NamedTensors& noisy, double factor) {
  std::erase_if(suspects, [&](const Suspect& suspect) { return !noisy.contains(*suspect.output); });
  for (Suspect& suspect : suspects)
    suspect.bound = std::max(suspect.bound, factor * Distance(At(noisy, suspect), suspect.exact));
  std::erase_if(suspects, [](const Suspect& suspect) { return suspect.error <= suspect.bound; });
}

int SampleOf(int run) { return run == 1 || run == 2 ? 3 - run : run; }

bool IsPlain(const Suspects& suspects, size_t first_count, int runs, const Graph& graph) {
  constexpr double kLargeWork = 1e9;
  constexpr double kFar = 8;
  const auto is_far = [](const Suspect& suspect) { return suspect.error > kFar * suspect.bound; };
  const auto jumps = [](const Node& node) {
    return IsDiscontinuous(node) && IsFloat(node.input(0).dtype());
  };
  const auto far = static_cast<size_t>(std::ranges::count_if(suspects, is_far));
  return runs >= 2 && far >= std::max<size_t>(16, first_count / 4) && WorkOf(graph) > kLargeWork &&
         std::ranges::none_of(graph.nodes(), jumps);
}

Difference ToDifference(const Suspects& suspects, const NamedTensors& expected,
                        std::string detail) {
  const Suspect& worst = *std::ranges::max_element(suspects, {}, [&](const Suspect& suspect) {
    return suspect.output == suspects[0].output ? suspect.error / suspect.bound : 0;
  });
  const Element element = {Coordinates(worst.index, expected.at(*worst.output).shape()), worst.got,
                           worst.expected};
  const bool is_plain = std::isinf(worst.error) || worst.bound == 0;
  return {*worst.output,
          is_plain ? Comparison{INFINITY, element}
                   : Comparison{worst.error / worst.bound, element, worst.error, worst.bound},
          std::move(detail)};
}

}  // namespace netparity::search
