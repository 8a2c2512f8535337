#include "graph/builder.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

namespace netparity {

Values Builder::EmitAll(Op op, Values inputs) {
  // Reports blame no recipe, and a site may have many of both. A session holds them for each shape.
  const bool is_recipe =
      options_.sources.size() > 1 && std::ranges::all_of(inputs, &Value::is_constant);
  NodeOptions options = {
      .names = options_.names, .backend = options_.backend, .before = options_.before};
  options.sources.assign(is_recipe ? options_.sources.end() - 1 : options_.sources.begin(),
                         options_.sources.end());
  return graph_->Add(std::move(op), std::move(inputs), std::move(options)).outputs();
}

Value Builder::Filled(TensorType type, double value) {
  return Literal(Tensor::Filled(std::move(type), value));
}

Value Builder::Reshaped(Value x, Shape shape) {
  return x.shape() == shape ? x : Emit(Reshape{std::move(shape)}, {x});
}

Value Builder::Transposed(Value x, Ints order) {
  Transpose transpose{std::move(order)};
  InferTypes(transpose, {&x.type(), 1});
  // Merging lets the transposes around channels-last operators cancel.
  if (x.producer().Is<Transpose>()) {
    transpose.order = Permuted(x.producer().As<Transpose>().order, transpose.order);
    x = x.producer().input(0);
  }
  return transpose.order == Iota(x.rank()) ? x : Emit(std::move(transpose), {x});
}

Value Builder::Sliced(Value x, int64_t axis, int64_t start, int64_t size) {
  RequireAxis(x.type(), axis);
  if (start == 0 && size == x.shape()[axis]) return x;
  Slice slice = WholeSlice(x.shape());
  slice.starts[axis] = start;
  slice.shape[axis] = size;
  return Emit(std::move(slice), {x});
}

Value Builder::Reversed(Value x, int64_t axis) {
  RequireAxis(x.type(), axis);
  if (x.shape()[axis] < 2) return x;
  Slice slice = WholeSlice(x.shape());
  slice.starts[axis] = x.shape()[axis] - 1;
  slice.steps[axis] = -1;
  return Emit(std::move(slice), {x});
}

Value Builder::Expanded(Value x, Shape shape) {
  return x.shape() == shape ? x : Emit(Expand{std::move(shape)}, {x});
}

Value Builder::Converted(Value x, DType dtype) {
  return x.dtype() == dtype ? x : Emit(Cast{dtype}, {x});
}

Value Builder::AlongAxis(Value vector, int64_t axis, int64_t rank) {
  Shape shape(rank - ResolveAxis(axis, rank), 1);
  shape[0] = vector.type().element_count();
  return Reshaped(vector, std::move(shape));
}

void ReplaceNode(Graph& graph, const Node& node, const std::function<Values(Builder&)>& build,
                 std::vector<std::string> sources) {
  if (sources.empty()) sources = node.sources();
  const size_t first_new_id = graph.value_id_limit();
  NodeOptions options = {.sources = std::move(sources), .backend = node.backend(), .before = &node};
  options.names.push_back(absl::StrCat(node.name(), ".part"));
  Builder builder(graph, std::move(options));
  const Values replacements = build(builder);
  for (size_t i = 0; i < replacements.size(); ++i) {
    if (replacements[i].id() >= first_new_id) graph.SwapNames(node.output(i), replacements[i]);
    graph.ReplaceUses(node.output(i), replacements[i]);
  }
  graph.RemoveIfUnused(node);
}

}  // namespace netparity
