#include "runtime/decoding/step_graph.h"

#include <algorithm>

#include "graph/analysis/extract.h"
#include "graph/builder.h"
#include "graph/error.h"

namespace netparity {
namespace {

// Steps back over nodes that keep all their operand's values in their places.
Value Origin(Value value) {
  while (IsOneOf<Identity, Cast>(value.producer().op()) &&
         value.producer().input(0).type() == value.type())
    value = value.producer().input(0);
  return value;
}

// What the present has behind the past. Where each sequence has a length of its own, as in
// GroupQueryAttention, the two are joined, padded and then picked from.
std::optional<Value> JoinedRows(const Cache& cache, Value present) {
  const Node* node = &Origin(present).producer();
  if (node->op() == Op(GatherElements{cache.axis}) && node->input(0).producer().Is<Pad>())
    node = &node->input(0).producer().input(0).producer();
  const bool joins =
      node->Is<Concat>() && node->As<Concat>().axis == cache.axis && node->inputs().size() == 2;
  return joins && Origin(node->input(0)).name() == cache.past.name ? std::optional(node->input(1))
                                                                   : std::nullopt;
}

int64_t Extent(const Graph& graph, const std::string& input, int64_t axis) {
  const auto found = std::ranges::find(graph.inputs(), input, &Value::name);
  return found == graph.inputs().end() ? 0 : found->shape().at(axis);
}

}  // namespace

Graph StepGraph(const Decoder& decoder, Graph graph) {
  const auto last_rows = [&](Value x, int64_t axis, int64_t count) {
    return Builder(graph, {.sources = x.producer().sources()})
        .Sliced(x, axis, x.shape()[axis] - count, count);
  };
  const Value logits = graph.FindOutput(decoder.logits).value();
  std::vector<GraphOutput> outputs = {
      {decoder.logits, logits.rank() == 3 ? last_rows(logits, 1, 1) : logits}};
  const int64_t length = Extent(graph, decoder.tokens.name, 1);
  const int64_t past = Extent(graph, decoder.first_cache().past.name, decoder.first_cache().axis);
  for (const Cache& cache : decoder.caches) {
    const Value present = graph.FindOutput(cache.present).value();
    if (cache.is_cross) {
      if (past == 0) outputs.push_back({cache.present, present});
      continue;
    }
    if (present.rank() <= cache.axis || present.shape()[cache.axis] != past + length)
      FailUnsupported("{} is {}, and so has no row for each of {} tokens", cache.present,
                      present.type(), past + length);
    const std::optional<Value> rows = JoinedRows(cache, present);
    outputs.push_back({cache.present, rows ? *rows : last_rows(present, cache.axis, length)});
  }
  Values roots;
  std::ranges::transform(outputs, std::back_inserter(roots), &GraphOutput::value);
  return Extract(NodesBehind(roots, [](Value /*value*/) { return false; }), outputs);
}

}  // namespace netparity
