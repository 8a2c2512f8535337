#include "runtime/tuning/tuning.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/error.h"
#include "graph/text/text.h"
#include "runtime/context.h"
#include "runtime/tuning/stopwatch.h"

namespace netparity {

namespace {

// The fixed rule's choice stays unless another wins by more than noise.
constexpr double kLeastGain = 0.97;

std::string KindOf(const Node& node, std::span<const Operand> operands) {
  std::vector<std::string> types;
  for (const Value input : node.inputs()) types.push_back(format_as(input.type()));
  return fmt::format("{} of {} in {}", PrintOp(node.op()), fmt::join(types, ", "),
                     operands[0].layout);
}

bool Knows(const Tuning& tuning, const std::string& kind, std::span<const KernelChoice> choices) {
  const auto times = tuning.find(kind);
  return times != tuning.end() && std::ranges::all_of(choices, [&](const KernelChoice& choice) {
           return times->second.contains(choice.name);
         });
}

using Samples = std::map<std::string, std::map<std::string, std::vector<double>>>;

// The model with the nth choice for every node that is to be measured.
class Trial {
 public:
  Trial(const Graph& model, CompileOptions options, size_t nth, const Tuning& known,
        Samples& samples) {
    options.kernels.choose = [&](const Node& node, std::span<const Operand> operands,
                                 std::span<const KernelChoice> choices) -> size_t {
      const std::string kind = KindOf(node, operands);
      if (Knows(known, kind, choices)) return 0;
      const size_t index = nth % choices.size();
      samples_[&node] = &samples[kind][choices[index].name];
      most_choices_ = std::max(most_choices_, choices.size());
      return index;
    };
    context_.emplace(Compile(model, options));
  }

  size_t most_choices() const { return most_choices_; }

  void Run(const NamedTensors& inputs) {
    const Tensors bound = BindInputs(context_->plan().graph, inputs);
    // Another trial has had the caches.
    context_->RunInPlace(bound);
    double reorders = 0;
    context_->RunInPlace(bound, [&](const Step& step, const std::function<void()>& run) {
      // A reorder comes just before the kernel that asked for it.
      reorders += Milliseconds(run);
      if (step.is_reorder) return;
      const double total = std::exchange(reorders, 0);
      if (samples_.contains(step.node)) samples_.at(step.node)->push_back(total);
    });
  }

 private:
  std::optional<Context> context_;
  std::map<const Node*, std::vector<double>*> samples_;
  size_t most_choices_ = 0;
};

}  // namespace

Tuning MeasureChoices(const Graph& model, const CompileOptions& options, const NamedTensors& inputs,
                      const Tuning& known) {
  constexpr double kSeconds = 3;
  constexpr size_t kMostRounds = 50;
  Samples samples;
  std::list<Trial> trials;
  const size_t count = trials.emplace_back(model, options, 0, known, samples).most_choices();
  if (count == 0) return {};
  while (trials.size() < count) trials.emplace_back(model, options, trials.size(), known, samples);
  RepeatFor(kSeconds, kMostRounds, [&] {
    for (Trial& trial : trials) trial.Run(inputs);
  });
  Tuning tuning;
  for (const auto& [kind, choices] : samples) {
    for (const auto& [name, times] : choices) tuning[kind][name] = Quantile(times, 0.5);
  }
  return tuning;
}

KernelChooser ChooseFastest(Tuning tuning) {
  return [tuning = std::move(tuning)](const Node& node, std::span<const Operand> operands,
                                      std::span<const KernelChoice> choices) -> size_t {
    const std::string kind = KindOf(node, operands);
    if (!Knows(tuning, kind, choices)) return 0;
    const auto time = [&](const KernelChoice& choice) { return tuning.at(kind).at(choice.name); };
    const auto fastest = std::ranges::min_element(choices, {}, time);
    return time(*fastest) < kLeastGain * time(choices[0]) ? fastest - choices.begin() : 0;
  };
}

}  // namespace netparity
