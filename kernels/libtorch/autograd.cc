#include "kernels/libtorch/autograd.h"

#include <algorithm>
#include <string>
#include <vector>

#include "graph/gradient_name.h"
#include "kernels/libtorch/aten.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {

NamedTensors EvaluateGradients(const Graph& graph, const NamedTensors& inputs,
                               const std::vector<std::string>& wanted, Precision precision) {
  libtorch::SwitchOffVendorLibrariesOnce();
  const auto given = [&](const Tensor& tensor) {
    return libtorch::ToAten(tensor.ConvertedTo(Widened(tensor.dtype(), precision)));
  };
  std::vector<at::Tensor> values(graph.value_id_limit());
  const auto value_of = [&](Value value) {
    return value.is_constant() ? given(EvaluateConstant(value, precision)) : values[value.id()];
  };
  for (const Value input : graph.inputs())
    values[input.id()] = given(BindInput(input, inputs))
                             .requires_grad_(std::ranges::count(wanted, input.name()) > 0);
  for (const Node& node : graph.nodes()) {
    if (!node.is_computed()) continue;
    std::vector<at::Tensor> args;
    std::ranges::transform(node.inputs(), std::back_inserter(args), value_of);
    const std::vector<at::Tensor> results = libtorch::RunOp(node.op(), args);
    for (const Value output : node.outputs()) values[output.id()] = results[output.index()];
  }

  NamedTensors results;
  at::Tensor loss;
  for (const auto& [name, value] : graph.outputs()) {
    const at::Tensor output = value_of(value);
    results.emplace(name, libtorch::FromAten(output.detach()));
    if (!inputs.contains(GradientName(name))) continue;
    const at::Tensor term = output.mul(given(inputs.at(GradientName(name)))).sum();
    loss = loss.defined() ? loss.add(term) : term;
  }
  if (loss.defined() && loss.requires_grad()) loss.backward();
  for (const Value input : graph.inputs()) {
    const at::Tensor& leaf = values[input.id()];
    if (leaf.requires_grad())
      results.emplace(
          GradientName(input.name()),
          libtorch::FromAten(leaf.grad().defined() ? leaf.grad() : leaf.new_zeros(leaf.sizes())));
  }
  return results;
}

}  // namespace netparity
