#include "runtime/training.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "graph/error.h"
#include "graph/gradient_name.h"
#include "rewrite/gradients/differentiate.h"

namespace netparity {
namespace {

CompileOptions InTwoStages(CompileOptions options, const std::vector<std::string>& outputs) {
  std::ranges::transform(outputs, std::back_inserter(options.rewrite.late_inputs), GradientName);
  options.keeps_inputs = true;
  return options;
}

}  // namespace

Training::Training(const Graph& model, const std::vector<std::string>& outputs,
                   const std::vector<std::string>& inputs, CompileOptions options)
    : context_(Compile(Differentiate(model, outputs, inputs),
                       InTwoStages(std::move(options), outputs))) {}

void Training::Feed(const NamedTensors& values) {
  const Values& inputs = plan().graph.inputs();
  for (const auto& [name, value] : values) {
    const auto input = std::ranges::find(inputs, name, &Value::name);
    Require(input != inputs.end(), "there is no input named {}", name);
    context_.Feed(input - inputs.begin(), value);
  }
}

NamedTensors Training::Results() const {
  NamedTensors results;
  for (size_t i = 0; i < context_.outputs().size(); ++i)
    results.emplace(plan().graph.outputs()[i].name, context_.outputs()[i].Clone());
  return results;
}

}  // namespace netparity
