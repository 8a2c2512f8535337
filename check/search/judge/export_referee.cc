#include "check/search/judge/export_referee.h"

#include <algorithm>
#include <cmath>

#include "check/search/judge/noise.h"
#include "check/search/judge/suspects.h"
#include "graph/error.h"

namespace netparity::search {
namespace {

// The original computes in float64, and an interpreter calls each of its operators.
double WorkOfOriginal(const Graph& file) {
  return (2 * WorkOf(file)) + WorkOfNodes(100 + (4 * file.nodes().size()));
}

bool HaveSameShapes(const NamedTensors& some, const NamedTensors& others) {
  return std::ranges::all_of(some, [&](const auto& entry) {
    return others.contains(entry.first) && others.at(entry.first).shape() == entry.second.shape();
  });
}

std::optional<Difference> FindWrongShape(const NamedTensors& got, const NamedTensors& expected) {
  for (const auto& [name, value] : expected) {
    if (got.at(name).shape() == value.shape()) continue;
    return Difference{name,
                      {INFINITY},
                      fmt::format("the output {} has shape {}, expected {}", name,
                                  ToString(got.at(name).shape()), ToString(value.shape()))};
  }
  return std::nullopt;
}

// An exporter folds constants in the original's own precision, so a file that agrees with that is
// right too. Each bound becomes what that precision costs.
void ExcuseByOwnPrecision(Suspects& suspects, const NamedTensors& usual) {
  for (Suspect& suspect : suspects) {
    const double own = At(usual, suspect);
    suspect.error = std::min(Distance(suspect.got, suspect.expected), Distance(suspect.got, own));
    suspect.bound =
        std::max(kNegligible / 2 * suspect.scale, kNoiseFactor * Distance(own, suspect.expected));
  }
  std::erase_if(suspects, [](const Suspect& suspect) { return suspect.error <= suspect.bound; });
}

// Leaves those that are wrong in float64 too, by more than the file's rounding could explain.
void ExcuseByNoise(Suspects& suspects, const Graph& file, const NamedTensors& inputs,
                   const Rules& rules, Budget& budget) {
  const double work = kWideWork * WorkOf(file);
  budget.Spend(work);
  const NamedTensors exact = ExactOutputs(file, inputs);
  for (Suspect& suspect : suspects) {
    suspect.exact = At(exact, suspect);
    suspect.error = std::min(suspect.error, Distance(suspect.exact, suspect.expected));
    suspect.bound = std::max(suspect.bound, kNoiseFactor * Distance(suspect.got, suspect.exact));
  }
  std::erase_if(suspects, [](const Suspect& suspect) { return suspect.error <= suspect.bound; });
  const size_t count = suspects.size();
  for (int run = 0; run < kMostSamples && !suspects.empty() && !IsPlain(suspects, count, run, file);
       ++run) {
    budget.Spend(work);
    const Noise noise = {
        .sample = SampleOf(run), .in_constants = true, .wraps_integers = rules.wraps_integers};
    Excuse(suspects, NoisyOutputs(file, inputs, noise), kNoiseFactor);
  }
}

}  // namespace

std::optional<Difference> JudgeExport(const Graph& file, const NamedTensors& inputs,
                                      const std::optional<NamedTensors>& got, const Rules& rules,
                                      Budget& budget) {
  budget.Spend(WorkOfOriginal(file));
  const std::optional<NamedTensors> truth = rules.original(inputs, /*exact=*/true);
  if (!truth) return std::nullopt;
  std::optional<Difference> plain =
      got ? FindWrongShape(*got, *truth) : Difference{"", {INFINITY}, "only the file fails"};
  Suspects suspects;
  for (const auto& [name, value] : *truth) {
    if (!plain)
      AddSuspects(name, got->at(name), value.ConvertedTo(got->at(name).dtype()), rules, suspects);
  }
  if (!plain && suspects.empty()) return std::nullopt;

  budget.Spend(WorkOfOriginal(file));
  const std::optional<NamedTensors> usual = rules.original(inputs, /*exact=*/false);
  // Then rounding decides even that much.
  if (!usual || !HaveSameShapes(*truth, *usual)) return std::nullopt;
  if (plain) return plain;
  KeepWorst(suspects);
  ExcuseByOwnPrecision(suspects, *usual);
  // No rounding explains NaN where the original is sure of a number.
  Suspects lost = suspects;
  std::erase_if(lost, [&](const Suspect& suspect) {
    return std::isfinite(suspect.got) ||
           (suspect.bound > suspect.scale && At(*usual, suspect) != kLeftOpen);
  });
  if (!lost.empty()) return ToDifference(lost, *truth, "");
  try {
    if (!suspects.empty()) ExcuseByNoise(suspects, file, inputs, rules, budget);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnsupported) throw;
    return std::nullopt;  // Rounding alone can carry an index past its table.
  }
  return suspects.empty() ? std::nullopt : std::optional(ToDifference(suspects, *truth, ""));
}

}  // namespace netparity::search
