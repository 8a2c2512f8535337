// The fourth question: could the outputs have shown a fault?
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "check/result.h"
#include "graph/graph.h"

namespace netparity {

class Evidence {
 public:
  // Both outlive it.
  Evidence(const Graph& model, const CheckOptions& options);

  // The float64 reference's outputs for one run.
  void Add(const NamedTensors& exact);

  // The reason to distrust their agreement, with its cure. If no output has varied from run to run,
  // it tries the reference on inputs like `first_inputs`, which were those of the first run.
  std::optional<std::string> Doubt(const NamedTensors& first_inputs);

 private:
  // Each says more than the one before.
  enum class Signal : std::uint8_t { kNoFiniteValue, kVanishing, kSaturated, kSteady, kAlive };
  struct Output {
    // Whether it comes from a function that flattens out at 0 and at 1 or -1.
    bool can_saturate;
    std::optional<Tensor> first;
    // Of its values one by one, so never more than steady.
    Signal best = Signal::kNoFiniteValue;
    bool varies = false;

    Signal signal() const { return best == Signal::kSteady && varies ? Signal::kAlive : best; }
  };

  Signal SignalOf(double value, bool can_saturate) const;
  const std::pair<const std::string, Output>& Best() const;
  // `reach` is how far the inputs were from the first ones, as a share of their size.
  void NoteChanges(const NamedTensors& exact, double reach);
  // Only while that could change the answer.
  void Probe(const std::function<NamedTensors()>& evaluate, double reach);

  const Graph* model_;
  const CheckOptions* options_;
  // Those that are computed from the inputs.
  std::map<std::string, Output> outputs_;
  double least_visible_;
};

}  // namespace netparity
