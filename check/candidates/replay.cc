#include "check/candidates/replay.h"

#include <algorithm>
#include <utility>

#include "graph/analysis/extract.h"
#include "graph/error.h"

namespace netparity {

Replay::Replay(const Graph& graph, const NamedTensors& inputs, NodeFunction compute)
    : compute_(std::move(compute)), slots_(graph.value_id_limit()) {
  size_t position = 0;
  for (const Node* node : ComputedNodes(graph)) {
    for (const Value value : node->outputs()) {
      slots_[value.id()] = {.reads_left = value.readers().size(), .position = position++};
      most_spare_bytes_ = std::max(most_spare_bytes_, 2 * value.type().byte_size());
    }
  }
  // The read that never comes keeps them.
  for (const Value input : graph.inputs())
    slots_[input.id()] = {BindInput(input, inputs), input.readers().size() + 1};
}

Tensor Replay::Get(Value value) {
  const auto is_there = [&](Value v) { return v.is_constant() || slots_[v.id()].tensor; };
  if (value.is_constant()) return EvaluateConstant(value);
  AddRead(value.id());
  if (!is_there(value)) {
    Nodes missing = NodesBehind({value}, is_there);
    const auto slot_of = [&](const Node* node) -> Slot& { return slots_[node->output().id()]; };
    std::ranges::sort(missing, {}, [&](const Node* node) { return slot_of(node).position; });
    for (const Node* node : missing) {
      if (!std::exchange(slot_of(node).was_computed, true)) continue;
      for (const Value input : node->inputs()) AddRead(input.id());
    }
    for (const Node* node : missing) Compute(*node);
  }
  Tensor tensor = slots_[value.id()].tensor.value();
  if (--slots_[value.id()].reads_left == 0) Spare(value.id());
  DropOldSpares();
  return tensor;
}

void Replay::Compute(const Node& node) {
  Tensors operands;
  for (const Value input : node.inputs())
    operands.push_back(input.is_constant() ? EvaluateConstant(input)
                                           : slots_[input.id()].tensor.value());
  const Tensors results = WithContext(Describe(node), [&] { return compute_(node, operands); });
  for (const Value input : node.inputs()) {
    if (!input.is_constant() && --slots_[input.id()].reads_left == 0) Spare(input.id());
  }
  for (const Value value : node.outputs()) {
    slots_[value.id()].tensor = results[value.index()];
    if (slots_[value.id()].reads_left == 0) Spare(value.id());
  }
  DropOldSpares();
}

void Replay::AddRead(size_t id) {
  ++slots_[id].reads_left;
  Unspare(id);
}

void Replay::Spare(size_t id) {
  Unspare(id);
  slots_[id].among_spares = spares_.insert(spares_.end(), id);
  spare_bytes_ += slots_[id].tensor.value().byte_size();
}

void Replay::Unspare(size_t id) {
  Slot& slot = slots_[id];
  if (!slot.among_spares) return;
  spares_.erase(*std::exchange(slot.among_spares, std::nullopt));
  spare_bytes_ -= slot.tensor.value().byte_size();
}

void Replay::DropOldSpares() {
  while (spare_bytes_ > most_spare_bytes_) {
    const size_t id = spares_.front();
    Unspare(id);
    slots_[id].tensor.reset();
  }
}

}  // namespace netparity
