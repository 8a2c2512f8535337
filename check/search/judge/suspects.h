// The elements of the outputs that differ, until noise explains them.
#pragma once

#include <string>
#include <vector>

#include "check/search/judge/referee.h"

namespace netparity::search {

// As a share of an element's scale, what is never looked into.
inline constexpr double kNegligible = 3e-5;
// The noise is 8 roundings already.
inline constexpr double kNoiseFactor = 4;
inline constexpr int kMostSamples = 12;
// A run in float64 with noise, against one in float32.
inline constexpr double kWideWork = 4;

struct Suspect {
  const std::string* output;
  int64_t index;
  double got;
  double expected;
  double scale;
  // Set by each test.
  double exact = 0;
  double error = 0;
  double bound = 0;
};
using Suspects = std::vector<Suspect>;

double Distance(double a, double b);
double At(const NamedTensors& outputs, const Suspect& suspect);

// `name` outlives them.
void AddSuspects(const std::string& name, const Tensor& got, const Tensor& expected,
                 const Rules& rules, Suspects& suspects);

// The same errors come again and again, and each costs a look-up in every run.
void KeepWorst(Suspects& suspects);

// Widens each bound to what the noise does, and drops the suspects that are then within theirs. A
// value that is not finite is excused only by another.
void Excuse(Suspects& suspects, const NamedTensors& noisy, double factor);

// The noise of each run. The first two are as unlike as can be.
int SampleOf(int run);

// Where nothing jumps, two runs with noise tell how large it is. If many of the suspects are far
// beyond it, further runs of a large model would only take time.
bool IsPlain(const Suspects& suspects, size_t first_count, int runs, const Graph& graph);

// The worst, in the first output that has any.
Difference ToDifference(const Suspects& suspects, const NamedTensors& expected, std::string detail);

}  // namespace netparity::search
