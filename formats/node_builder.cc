#include "formats/node_builder.h"

#include <absl/strings/str_cat.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "graph/error.h"
#include "graph/support/limits.h"
#include "graph/text/text.h"
#include "kernels/plain/evaluate.h"

namespace netparity {

namespace {

// A model is imported for each set of shapes, and a list in braces would copy each string again.
NodeOptions OptionsFor(const std::string& source) {
  NodeOptions options;
  options.names.push_back(absl::StrCat(source, ".part"));
  options.sources.push_back(source);
  return options;
}

}  // namespace

NodeBuilder::NodeBuilder(Graph& graph, const std::string& source, WeightStore* store)
    : Builder(graph, OptionsFor(source)), first_value_id_(graph.value_id_limit()), store_(store) {}

Tensors NodeBuilder::Fold(const Op& op, const Tensors& operands, const Types& types) const {
  // A reshaped weight is the same memory anyway.
  if (store_ == nullptr || IsOneOf<Identity, Reshape>(op)) return plain::Evaluate(op, operands);
  const Types results = InferTypes(op, types);
  // The store puts the work off, and an index past a table must be refused now.
  const bool may_fail =
      IsOneOf<Gather, GatherElements, GatherNd, Scatter, Blend>(op) || !IsFloat(results[0].dtype);
  if (may_fail || results.size() > 1 || results[0].byte_size() <= kMostBytesByContents)
    return plain::Evaluate(op, operands);
  return {store_->Derived(results[0], PrintOp(op), operands,
                          [op](const Tensors& from) { return plain::Evaluate(op, from)[0]; })};
}

Values NodeBuilder::EmitAll(Op op, Values inputs) {
  RequireOperatorCount(graph().nodes().size() / 4);
  if (inputs.empty() || !std::ranges::all_of(inputs, ConstantValue)) {
    return Builder::EmitAll(std::move(op), std::move(inputs));
  }
  Tensors operands;
  Types types;
  operands.reserve(inputs.size());
  types.reserve(inputs.size());
  for (const Value input : inputs) {
    operands.push_back(*ConstantValue(input));
    types.push_back(input.type());
  }
  FillDefaults(op, types);
  Values results;
  for (Tensor& result : Fold(op, operands, types)) results.push_back(Literal(std::move(result)));
  return results;
}

Value NodeBuilder::Named(Value result, const std::string& name) {
  if (result.id() < first_value_id_) {
    // A shared weight stays one value. Anything else gets a node that reports can point to.
    if (result.is_constant()) return result;
    result = Emit(Identity{}, {result});
  }
  graph().Rename(result, name);
  return result;
}

const Tensor* ConstantValue(Value value) {
  return value.producer().Is<Constant>() ? &value.producer().As<Constant>().value : nullptr;
}

void RefuseOperators(const ByName<int>& counts) {
  if (counts.empty()) return;
  std::vector<std::string> entries;
  for (const auto& [name, count] : counts) entries.push_back(fmt::format("{} ({})", name, count));
  FailUnsupported("unsupported operators: {}", fmt::join(entries, ", "));
}

}  // namespace netparity
