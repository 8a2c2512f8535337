#include "models/graph_blueprints.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "graph/analysis/extract.h"
#include "graph/analysis/verifier.h"
#include "graph/error.h"

namespace netparity {
namespace {

// A name that is written again becomes name#2, name#3...
Value LastWrite(const Graph& graph, const std::string& name) {
  if (const std::optional<Value> output = graph.FindOutput(name)) return *output;
  std::optional<Value> last = graph.FindValue(name);
  if (!last) Fail("nothing produces the output {}", name);
  for (int write = 2; const auto later = graph.FindValue(fmt::format("{}#{}", name, write));
       ++write) {
    last = later;
  }
  return *last;
}

Model FromGraph(Graph graph, ImportOptions options) {
  for (const std::string& name : options.extra_outputs)
    graph.AddOutput(name, LastWrite(graph, name));
  Verify(graph);
  Model model{.graph = std::move(graph)};
  const auto operator_types = std::make_shared<ByName<std::string>>();
  model.operator_types = operator_types;
  for (const Node* node : ComputedNodes(model.graph)) {
    if (node->sources().size() == 1)
      operator_types->emplace(node->sources()[0], OpSummary(node->op()));
  }
  std::vector<std::string> inputs;
  for (const Value input : model.graph.inputs()) inputs.push_back(input.name());
  NameGivenValues(inputs, options.input_values, model.notes);
  AcceptInputs(options, model);
  return model;
}

// Each build draws the same weights afresh. This puts the first ones in their place.
void ShareWeights(Graph& graph, NamedTensors& first) {
  for (const Node& node : graph.nodes()) {
    if (!node.Is<Constant>()) continue;
    const Tensor& own = node.As<Constant>().value;
    const Tensor& shared = first.emplace(node.name(), own).first->second;
    if (shared == own) graph.SetConstant(node, shared);
  }
}

Model Build(const BuiltInModel& built_in, NamedTensors& weights, ImportOptions options) {
  std::vector<std::string> none;
  NameGivenValues({"data"}, options.input_values, none);
  std::optional<int64_t> batch;
  for (const auto& [name, extent] : options.dims) {
    Require(name == "batch", "there is no dimension {}, only batch", name);
    batch = extent;
  }
  const Shape given = options.ShapeOf("data").value_or(Shape());
  Graph graph = built_in.build(batch.value_or(given.empty() ? 1 : given[0]));
  ShareWeights(graph, weights);
  return FromGraph(std::move(graph), options);
}

}  // namespace

ModelSource SourceOf(const BuiltInModel& built_in) {
  const auto weights = std::make_shared<NamedTensors>();
  return {[=](const ImportOptions& options) {
            return WithContext(built_in.name, [&] { return Build(built_in, *weights, options); });
          },
          // Its other extents are fixed, and are known only once it is built.
          {.inputs = {{"data", std::vector<DeclaredExtent>{{.symbol = "batch"}}}}}};
}

ModelSource SourceOf(Graph graph, const std::string& name) {
  Interface interface;
  for (const Value input : graph.inputs()) interface.inputs.push_back({input.name()});
  const auto shared = std::make_shared<const Graph>(std::move(graph));
  return {[=](const ImportOptions& options) {
            return WithContext(name, [&] {
              if (!options.dims.empty())
                Fail("a graph has no dimension {}", options.dims.begin()->first);
              return FromGraph(shared->Clone(), options);
            });
          },
          interface};
}

}  // namespace netparity
