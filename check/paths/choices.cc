#include "check/paths/choices.h"

#include "runtime/context.h"

namespace netparity {

std::optional<Blame> FindWrongChoice(const Path& path, const CompileOptions& options) {
  for (const Choice& choice : path.choices) {
    const Node& node = choice.node();
    NamedTensors inputs;
    for (size_t i = 0; i < choice.operands.size(); ++i)
      inputs.emplace(node.input(i).name(), choice.operands[i]);
    const std::shared_ptr<const Plan> plan = Compile(*choice.alone, options);
    const Comparison comparison =
        CompareWithin(Context(plan).Run(inputs).begin()->second, choice.result, 0);
    if (!comparison.agrees())
      return Blame{Culprit::kKernel,
                   plan->schedule.steps.back().kernel.name,
                   {node.sources(), node.name(), comparison}};
  }
  return std::nullopt;
}

}  // namespace netparity
