#include "check/decoders/pair.h"

#include <algorithm>

#include "formats/decoders/calls.h"
#include "graph/analysis/extract.h"
#include "graph/builder.h"
#include "graph/error.h"

namespace netparity {
namespace {

std::optional<Value> InputOf(const Graph& graph, const std::string& name) {
  const auto found = std::ranges::find(graph.inputs(), name, &Value::name);
  return found == graph.inputs().end() ? std::nullopt : std::optional(*found);
}

// The count of real tokens before each of the last places.
Value PositionsIn(Builder& b, Value mask, int64_t length) {
  const Value ones = b.Converted(mask, DType::kI64);
  return b.Sliced(b.Sub(b.Emit(CumSum{1}, {ones}), ones), 1, mask.shape()[1] - length, length);
}

// With 0 in the place of padding. Its last row along the axis is that of the last token.
Value WithoutPadding(Graph& graph, Value x, int64_t axis, Value mask) {
  const int64_t total = mask.shape()[1];
  if (x.rank() <= axis || x.shape()[0] != mask.shape()[0] || x.shape()[axis] > total) return x;
  Builder b(graph, {.sources = x.producer().sources()});
  Shape shape(x.rank(), 1);
  shape[0] = x.shape()[0];
  shape[axis] = x.shape()[axis];
  const Value places = b.Reshaped(b.Sliced(mask, 1, total - shape[axis], shape[axis]), shape);
  return b.Emit(Select{}, {b.Converted(places, DType::kBool), x, b.ScalarLike(x, 0)});
}

}  // namespace

DecoderPair::DecoderPair(const Decoder& model, const Decoder& candidate, const NamedTensors& given)
    : both_(model) {
  names_ = {{candidate.tokens.name, model.tokens.name}, {candidate.logits, model.logits}};
  for (const auto role : {&Decoder::mask, &Decoder::positions, &Decoder::places}) {
    const std::optional<Declaration>& ours = model.*role;
    const std::optional<Declaration>& theirs = candidate.*role;
    if (ours && theirs) {
      names_.emplace(theirs->name, ours->name);
    } else if ((ours && !given.contains(ours->name)) || theirs) {
      both_.*role = ours ? ours : theirs;
      derived_.insert((both_.*role).value().name);
    }
  }
  for (size_t i = 0; i < model.caches.size() && model.caches.size() == candidate.caches.size();
       ++i) {
    names_.emplace(candidate.caches[i].past.name, model.caches[i].past.name);
    names_.emplace(candidate.caches[i].present, model.caches[i].present);
  }
}

std::optional<DecoderPair::Extents> DecoderPair::ExtentsOf(const Graph& model) const {
  const std::optional<Value> tokens = InputOf(model, both_.tokens.name);
  const std::optional<Value> past = InputOf(model, both_.first_cache().past.name);
  if (!tokens || !past) return std::nullopt;
  return Extents{tokens->shape()[0], past->shape()[both_.first_cache().axis], tokens->shape()[1]};
}

void DecoderPair::AddCandidatesInputs(Graph& model) const {
  const std::optional<Extents> e = ExtentsOf(model);
  if (!e) return;
  for (const auto& [port, shape] : {std::pair(both_.mask, Shape{e->batch, e->past + e->length}),
                                    std::pair(both_.positions, Shape{e->batch, e->length}),
                                    std::pair(both_.places, Shape{e->length})}) {
    if (port && Derives(port->name) && !InputOf(model, port->name))
      model.AddInput(port->name, {WideType(port->dtype.value()), shape});
  }
}

Graph DecoderPair::Rebuilt(Graph graph, const Extents& e, bool counts_past) const {
  const size_t first_new_id = graph.value_id_limit();
  const auto find = [&](const std::optional<Declaration>& port) {
    return port ? InputOf(graph, port->name) : std::nullopt;
  };
  const auto derive = [&](const std::optional<Declaration>& port, const auto& build) {
    const std::optional<Value> input = find(port);
    if (!input || !Derives(input->name())) return;
    Builder b(graph, {.sources = {input->name()}});
    graph.ReplaceUses(*input,
                      b.Converted(b.Reshaped(build(b, *input), input->shape()), input->dtype()));
  };
  const std::optional<Value> mask =
      both_.mask && !Derives(both_.mask->name) ? find(both_.mask) : std::nullopt;
  derive(both_.mask, [](Builder& b, Value input) { return b.Filled(input.type(), 1); });
  derive(both_.places,
         [&](Builder& b, Value /*input*/) { return b.Literal(CountingFrom(e.past, 1, e.length)); });
  derive(both_.positions, [&](Builder& b, Value /*input*/) {
    return mask && counts_past ? PositionsIn(b, *mask, e.length)
                               : b.Literal(CountingFrom(e.past, e.batch, e.length));
  });
  const size_t first_late_id = graph.value_id_limit();
  std::vector<GraphOutput> outputs = graph.outputs();
  for (auto& [name, value] : outputs) {
    const auto cache = std::ranges::find(both_.caches, name, &Cache::present);
    if (mask && name == both_.logits && value.rank() == 3)
      value = WithoutPadding(graph, value, 1, *mask);
    if (mask && cache != both_.caches.end() && !cache->is_cross)
      value = WithoutPadding(graph, value, cache->axis, *mask);
  }
  // What stands for an input comes first.
  Nodes nodes = ComputedNodes(graph);
  std::ranges::stable_partition(nodes, [&](const Node* node) {
    return first_new_id <= node->output().id() && node->output().id() < first_late_id;
  });
  Graph rebuilt = Extract(nodes, outputs);
  for (const Value input : graph.inputs()) {
    if (!Derives(input.name()) && !InputOf(rebuilt, input.name()))
      rebuilt.AddInput(input.name(), input.type());
  }
  rebuilt.SetNarrowTypes(graph.narrow_types());
  return rebuilt;
}

DecoderPair::Matched DecoderPair::Match(Graph& model, Graph& candidate) const {
  const std::optional<Extents> extents = ExtentsOf(model);
  if (!extents) return {};
  const bool shares_mask = both_.mask && !Derives(both_.mask->name);
  // Nothing else in the first layer's keys depends on the mask.
  const auto counts_past = [&](const Graph& graph) {
    const std::optional<Value> keys = graph.FindOutput(both_.first_cache().present);
    return shares_mask && keys && std::ranges::count(InputsBehind({*keys}), both_.mask->name) > 0;
  };
  Matched matched = {.counts_past = counts_past(model) || counts_past(candidate)};
  for (const std::string& input : derived_) {
    const bool is_mask = both_.mask && input == both_.mask->name;
    matched.notes.push_back(fmt::format(
        "only one of the files takes {}, so it is {}", input,
        is_mask ? "all ones, and padding is not tried" : "derived as the other derives it"));
  }
  if (shares_mask)
    matched.notes.emplace_back("logits and caches are not compared at padded places");
  for (Graph* graph : {&model, &candidate})
    *graph = Rebuilt(std::move(*graph), *extents, matched.counts_past);
  return matched;
}

}  // namespace netparity
