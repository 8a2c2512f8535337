// Measures what a copy's rounding costs, on one sample of inputs after another.
#pragma once

#include "check/copies/copy.h"
#include "check/result.h"

namespace netparity {

class LossMeter {
 public:
  // With a tolerance, the outputs are held to that too.
  explicit LossMeter(std::optional<Tolerance> tolerance) : tolerance_(tolerance) {}

  // The first samples also serve to rank the layers, as far as that is affordable. The meter keeps
  // those.
  void Add(const Graph& model, const std::shared_ptr<const RoundedCopy>& copy,
           const NamedTensors& inputs);

  // Sets the result's loss. Adds a doubt for a layer that is mostly noise, or a blame if the loss
  // is past the budget.
  void Judge(const LossBudget& budget, const std::set<std::string>& accepted, bool has_given_inputs,
             CheckResult& result) const;

 private:
  struct Site {
    double errors = 0;
    double squares = 0;
    double count = 0;
    double saturated = 0;
  };
  struct Sample {
    std::shared_ptr<const RoundedCopy> copy;
    NamedTensors inputs;
    NamedTensors expected;
  };

  NamedTensors RunAndWatch(const RoundedCopy& copy, const NamedTensors& inputs);
  std::vector<LayerLoss> Layers() const;
  // Of the outputs, if only those roundings stay.
  double ErrorWith(const std::function<bool(const Rounding&)>& stays) const;
  void Rank(Loss& loss) const;

  std::optional<Tolerance> tolerance_;
  std::optional<Blame> past_tolerance_;
  int sample_count_ = 0;
  std::vector<OutputLoss> outputs_;
  // By the name of a rounding's value.
  ByName<Site> sites_;
  std::vector<Sample> ranked_;
  double ranked_work_ = 0;
};

// Inputs like those that a range was calibrated on: a bell that seldom reaches its ends. The others
// are `ordinary`.
NamedTensors LikeCalibrated(const RoundedCopy& copy, NamedTensors ordinary,
                            const InputOptions& options, uint64_t sample);

}  // namespace netparity
