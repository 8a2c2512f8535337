// Common subexpressions: of two nodes with the same operator, attributes and operands, one goes.

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "graph/text/text.h"
#include "rewrite/pass.h"

namespace netparity {
namespace {

// Files give each use of a scalar a constant of its own, and each layer its own list of positions.
// So those go by their contents. Weights are of other types.
std::string OperandKey(Value value) {
  const size_t most_bytes = value.dtype() == DType::kI64 ? 8 << 20 : 256;
  if (!value.producer().Is<Constant>() || value.type().byte_size() > most_bytes)
    return std::to_string(value.id());
  const Tensor literal = value.producer().As<Constant>().value.Loaded();
  return fmt::format(
      "{}{}", value.type(),
      std::string_view(static_cast<const char*>(literal.data()), literal.byte_size()));
}

std::string KeyOf(const Node& node) {
  std::string key = node.backend() + ' ' + PrintOp(node.op());
  for (const Value input : node.inputs()) key += ',' + OperandKey(input);
  return key;
}

size_t RoughHashOf(const Node& node) {
  size_t hash = node.op().index();
  for (const Value input : node.inputs())
    hash = absl::HashOf(hash, input.producer().Is<Constant>() ? 0 : input.id() + 1);
  return hash;
}

void MergeDuplicates(Graph& graph, PassContext& context) {
  std::unordered_map<std::string, const Node*> firsts;
  // A key is slow to make, so a node gets one only once another is roughly like it. Null from then
  // on.
  absl::flat_hash_map<size_t, const Node*> without_key;
  for (const Node* node : ComputedNodes(graph)) {
    const auto [alike, is_alone] = without_key.try_emplace(RoughHashOf(*node), node);
    if (is_alone) continue;
    if (const Node* earlier = std::exchange(alike->second, nullptr))
      firsts.emplace(KeyOf(*earlier), earlier);
    const auto [first, is_new] = firsts.emplace(KeyOf(*node), node);
    if (is_new) continue;
    context.decisions.push_back({.sources = node->sources()});
    graph.AddSources(*first->second, node->sources());
    for (const Value value : node->outputs())
      graph.ReplaceUses(value, first->second->output(value.index()));
  }
  graph.RemoveUnusedNodes();
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "CommonSubexpressionElim",
                  .description = "computes once what two nodes compute alike",
                  .run = MergeDuplicates});

}  // namespace
}  // namespace netparity
