// The fourth question: could the outputs have shown a fault?
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "check/compare.h"
#include "graph/graph.h"

namespace netparity {

class Evidence {
 public:
  Evidence(const Graph& model, std::optional<Tolerance> tolerance);

  // The float64 reference's outputs for one run.
  void Add(const NamedTensors& exact);

  // The reason to distrust their agreement, with its cure.
  std::optional<std::string> Doubt() const;

 private:
  // Each says more than the one before.
  enum class Signal : std::uint8_t { kNoFiniteValue, kVanishing, kSaturated, kAlive };
  struct Output {
    // Whether it comes from a function that flattens out at 0 and at 1 or -1.
    bool can_saturate;
    Signal best = Signal::kNoFiniteValue;
  };

  Signal SignalOf(double value, bool can_saturate) const;

  // Those that depend on the inputs.
  std::map<std::string, Output> outputs_;
  double least_visible_;
};

}  // namespace netparity
