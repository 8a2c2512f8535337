#include "check/strength/injection.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/analysis/extract.h"
#include "runtime/context.h"

namespace netparity {
namespace {

// Runs the backend's own kernels for the node with the bug in it.
Kernel WrongKernel(const Node& node, const Bug& bug, Arithmetic arithmetic) {
  std::vector<GraphOutput> outputs;
  for (const Value output : node.outputs()) outputs.push_back({output.name(), output});
  Graph wrong = Extract({&node}, outputs);
  bug.Inject(wrong, wrong.outputs()[0].value.producer());
  const auto plan =
      Compile(wrong, {.rewrite = {.backend = node.backend(), .passes = std::vector<std::string>()},
                      .kernels = {arithmetic}});
  Kernel kernel = {.name = std::string(kInjectedBug),
                   .input_layouts = RowMajorInputs(node),
                   .output_layouts = RowMajorOutputs(node),
                   .keeps_finite = false,
                   .rounds_factors = RoundedStepCount(*plan) > 0};
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (node.input(i).is_constant()) kernel.input_layouts[i].reset();
  }
  kernel.bind = [plan, &node](const Buffers& buffers) -> BoundKernel {
    Tensors inputs;
    for (const Value input : plan->graph.inputs()) {
      const size_t index =
          std::ranges::find(node.inputs(), input.name(), &Value::name) - node.inputs().begin();
      inputs.push_back(Tensor::Borrowing(input.type(), const_cast<void*>(buffers.inputs[index])));
    }
    return
        [context = std::make_shared<Context>(plan), inputs, to = buffers.outputs](Data /*data*/) {
          const Tensors& results = context->RunInPlace(inputs);
          for (size_t i = 0; i < results.size(); ++i)
            std::memcpy(to[i], results[i].data(), results[i].byte_size());
        };
  };
  return kernel;
}

}  // namespace

CompileOptions WithWrongPass(CompileOptions options, const std::string& node, const Bug& bug) {
  options.rewrite.first_passes.push_back(
      {.name = std::string(kInjectedBug), .run = [=](Graph& graph, PassContext& /*context*/) {
         // At another size, the importer may have had no need of the node.
         if (const std::optional<Value> value = graph.FindValue(node))
           bug.Inject(graph, value->producer());
       }});
  return options;
}

CompileOptions WithWrongKernel(CompileOptions options, const std::string& node, const Bug& bug) {
  options.kernels.override_kernel = [=,
                                     arithmetic = options.kernels.arithmetic](const Node& offered) {
    return offered.name() == node ? std::optional(WrongKernel(offered, bug, arithmetic))
                                  : std::nullopt;
  };
  return options;
}

}  // namespace netparity
