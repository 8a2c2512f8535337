// Which bugs would the check miss on this model, with this data?
#pragma once

#include <string>
#include <vector>

#include "check/result.h"
#include "runtime/plan.h"

namespace netparity {

struct StrengthOptions {
  CheckOptions check;
  // By default a bug in a large model is put to the check's own comparison of its site, and only
  // survivors and a sample get a whole check. This gives one to all.
  bool full = false;
};

struct Injection {
  // A pass or a kernel.
  Culprit culprit;
  std::string kind;
  std::vector<std::string> nodes;
  bool caught = false;
  bool caught_by_allclose = false;
  // Whether the blame gave the culprit and those nodes, and nothing outside their fused group.
  bool blamed = false;
  bool fully_checked = false;
  // Whether it shows only on some inputs, or at some sizes.
  bool is_conditional = false;
  // Why a survivor survived.
  std::string explanation;
};

struct Strength {
  std::vector<Injection> injections;
  // Left out, because they change no float64 value.
  int without_effect = 0;
};

// Injects as many bugs into rewrites as into kernels, one at a time.
Strength MeasureStrength(const Graph& model, const CompileOptions& compile,
                         const StrengthOptions& options = {});

}  // namespace netparity
