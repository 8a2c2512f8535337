// Attention on keys and values that were joined to a past, or repeated for several heads =>
// GroupedAttention on the parts, so that neither copy is made for it.

#include <algorithm>
#include <optional>
#include <vector>

#include "rewrite/matching.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

// A value that only rearranges another reads it as nested loops, outermost first.
struct Loop {
  int64_t count;
  int64_t stride;

  bool operator==(const Loop&) const = default;
};
using Loops = std::vector<Loop>;

// In the one form that all loops with the same order have.
Loops Simplified(const Loops& loops) {
  Loops simple;
  for (const Loop& loop : loops) {
    if (loop.count == 1) continue;
    if (!simple.empty() && simple.back().stride == loop.count * loop.stride) {
      simple.back() = {simple.back().count * loop.count, loop.stride};
    } else {
      simple.push_back(loop);
    }
  }
  return simple;
}

// The loops of each axis. None if an axis would end in the middle of a turn.
std::optional<std::vector<Loops>> ByAxis(Loops loops, const Shape& shape) {
  std::vector<Loops> axes;
  auto next = loops.begin();
  for (int64_t extent : shape) {
    Loops& axis = axes.emplace_back();
    while (extent > 1) {
      const int64_t count = std::min(extent, next->count);
      if (extent % count != 0 || next->count % count != 0) return std::nullopt;
      extent /= count;
      next->count /= count;
      axis.push_back({count, next->count * next->stride});
      if (next->count == 1) ++next;
    }
  }
  return axes;
}

std::optional<Loops> After(const Node& node, const Loops& before) {
  if (node.Is<Reshape>()) return before;
  const Shape& result = node.output().shape();
  Shape shape = node.input(0).shape();
  shape.insert(shape.begin(), result.size() - shape.size(), 1);
  const std::optional<std::vector<Loops>> axes = ByAxis(before, shape);
  if (!axes) return std::nullopt;
  Loops loops;
  for (size_t axis = 0; axis < result.size(); ++axis) {
    const size_t from = node.Is<Transpose>() ? node.As<Transpose>().order[axis] : axis;
    loops.insert(loops.end(), (*axes)[from].begin(), (*axes)[from].end());
    if (shape[from] == 1) loops.push_back({result[axis], 0});
  }
  return Simplified(loops);
}

// Keys or values as [batch, groups, length, width], and the nodes that lead from them to Attention.
struct Source {
  Value heads;
  Nodes nodes;

  // If they are a past and what is new, the node that joins them.
  const Node* join() const {
    const Node& node = heads.producer();
    const bool joins = node.is_computed() && node.Is<Concat>() && node.As<Concat>().axis == 2 &&
                       node.inputs().size() == 2;
    return joins ? &node : nullptr;
  }
};

bool IsRepetition(const Source& source, Value operand, bool is_transposed) {
  const Shape& from = source.heads.shape();
  Shape to = operand.shape();
  if (is_transposed) std::swap(to[2], to[3]);
  if (from.size() != 4 || to[1] % from[1] != 0 || from != Shape{to[0], from[1], to[2], to[3]})
    return false;
  Loops wanted = {{from[0] * from[1], from[2] * from[3]},
                  {to[1] / from[1], 0},
                  {from[2], from[3]},
                  {from[3], 1}};
  if (is_transposed) std::swap(wanted[2], wanted[3]);
  std::optional<Loops> loops = Simplified({{ElementCount(from), 1}});
  for (const Node* node : source.nodes) loops = loops ? After(*node, *loops) : std::nullopt;
  return loops == Simplified(wanted);
}

// The farthest that there is.
std::optional<Source> SourceOf(Value operand, bool is_transposed) {
  constexpr size_t kLongest = 12;
  std::optional<Source> found;
  for (Source source = {operand}; source.nodes.size() < kLongest;) {
    if (IsRepetition(source, operand, is_transposed)) found = source;
    const Node& node = source.heads.producer();
    if (!node.is_computed() || !IsOneOf<Reshape, Transpose, Expand>(node.op())) break;
    source.nodes.insert(source.nodes.begin(), &node);
    source.heads = node.input(0);
  }
  return found;
}

Outcome FuseGroupedAttention(const Node& root) {
  const auto is_empty = [](Value value) { return value.type().element_count() == 0; };
  if (!root.Is<Attention>() || root.output().rank() != 4 ||
      std::ranges::any_of(root.inputs(), is_empty))
    return NoMatch();
  const std::optional<Source> k = SourceOf(root.input(1), /*is_transposed=*/true);
  const std::optional<Source> v = SourceOf(root.input(2), /*is_transposed=*/false);
  if (!k || !v) return NoMatch();
  if (k->heads.shape()[1] != v->heads.shape()[1])
    return Declined("keys and values are grouped differently");
  const bool has_past = k->join() != nullptr && v->join() != nullptr &&
                        k->join()->input(0).shape()[2] == v->join()->input(0).shape()[2];
  // For one query the kernel is the faster anyway.
  if (!has_past && k->heads.shape()[1] == root.output().shape()[1] && root.output().shape()[2] > 1)
    return NoMatch();

  const Attention& plain = root.As<Attention>();
  Values operands = root.inputs();
  operands[1] = has_past ? k->join()->input(1) : k->heads;
  operands[2] = has_past ? v->join()->input(1) : v->heads;
  if (has_past) operands.insert(operands.end(), {k->join()->input(0), v->join()->input(0)});
  // Nodes that others read stay, as the one that gives the next cache does.
  Nodes nodes = Merged({k->nodes, v->nodes});
  nodes.push_back(&root);
  return Replace(nodes,
                 [operands, op = GroupedAttention{plain.has_mask, has_past, plain.nan_to_zero}](
                     Builder& b) { return b.Emit(op, operands); });
}

[[maybe_unused]] const bool kRegistered = RegisterPass(
    {.name = "FuseGroupedAttention",
     .description = "lets attention read a cache, and heads that are shared, where they lie",
     .backend = "onednn",
     .run = ApplyEverywhere(FuseGroupedAttention)});

}  // namespace
}  // namespace netparity
