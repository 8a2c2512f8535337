#include "benchmarks/operators/subject.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "benchmarks/common/answer_key.h"
#include "check/data/inputs.h"
#include "graph/analysis/cost.h"
#include "graph/error.h"
#include "rewrite/gradients/trainable.h"

namespace netparity::bench {

Subject::Subject(const OperatorTest& test, std::string_view framework)
    : is_backward_(!test.wanted.empty()),
      vendor_(test.config->Device() == "cpu" || test.config->Flag("cudnn", true) ? Vendor::kOn
                                                                                 : Vendor::kOff) {
  OperatorCase built;
  test.definition->build(*test.config, built);
  Workload workload = {
      .graph = built.training ? ForTraining(built.graph).graph : built.graph.Clone(),
      .parameters = test.wanted};
  for (const Value input : built.graph.inputs())
    workload.inputs.emplace(input.name(), RandomTensor(input.type(), {0, 1}, input.id()));
  const EagerFunction eager = Eagerly(built.graph, built.training);
  {
    // Compiling folds constants with the reference, which must not use the vendor's code.
    const ScopedVendor off(Vendor::kOff);
    runner_ = framework == kOurFramework
                  ? MakeCompiledRunner(workload)
                  : MakeEagerRunner(workload, eager,
                                    {.device = test.config->Device(), .retains_graph = true});
  }
  if (const std::optional<std::string> fault = AnswerKey(workload, eager).FindFault(*runner_))
    FailInternal("{}", *fault);

  const Node& node = built.graph.outputs()[0].value.producer();
  if (PostOpsOf(node.op()) != nullptr)
    flops_ = FlopCount(node) * static_cast<double>(std::max<size_t>(test.wanted.size(), 1));
  size_t bytes = node.output().type().byte_size();
  for (const Value input : node.inputs())
    bytes += input.type().byte_size() * (1 + std::ranges::count(test.wanted, input.name()));
  bytes_ = static_cast<double>(bytes);
}

}  // namespace netparity::bench
