// Dequantize(Move(codes)) => Move(Dequantize(codes)), for nodes that only move codes or pick the
// largest. Each Dequantize then stands right behind its Quantize or its constant.

#include <algorithm>
#include <ranges>

#include "graph/analysis/extract.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

bool IsMaxPool(const Node& node) {
  return node.Is<Pool>() && node.As<Pool>().kind == PoolKind::kMax;
}

// The importer pools codes as floats, and confines the result to their type again.
bool ChangesNoCode(const Node& node, DType type) {
  return node.op() == Op(Cast{DType::kF32}) || node.op() == Op(Cast{DType::kI32}) ||
         node.op() == Op(Confine{type});
}

bool KeepsCodes(const Node& node, DType type) {
  if (node.Is<Pad>()) return node.inputs().back().dtype() == DType::kI32;
  return IsOneOf<Reshape, Transpose, Slice, Expand, Gather>(node.op()) || IsMaxPool(node) ||
         ChangesNoCode(node, type);
}

template <bool kIntoTables>
Outcome HoistDequantize(const Node& root) {
  constexpr size_t kLongest = 32;
  if (!root.Is<Dequantize>()) return NoMatch();
  const DType type = root.As<Dequantize>().from;
  Nodes chain;
  Value codes = root.input(0);
  for (; codes.producer().is_computed() && chain.size() < kLongest;
       codes = codes.producer().input(0)) {
    const Node& node = codes.producer();
    if (!KeepsCodes(node, type)) break;

    chain.push_back(&node);
  }
  const bool only_moves =
      std::ranges::none_of(chain, [&](const Node* node) { return ChangesNoCode(*node, type); });
  const bool is_quantized =
      codes.producer().op() == Op(Quantize{type}) && TraitsOf(type).bits <= 16;
  if (chain.empty() || !(is_quantized || (kIntoTables && codes.is_constant() && only_moves)))
    return NoMatch();
  const Value scale = root.input(1);
  if (scale.rank() > 0 || root.input(2).rank() > 0)
    return Declined("the codes have several scales");
  const bool is_positive =
      scale.producer().Is<DynamicRange>() ||
      (scale.producer().Is<Constant>() && scale.producer().As<Constant>().value.At(0) > 0);
  if (!is_positive && std::ranges::any_of(chain, [](const Node* node) { return IsMaxPool(*node); }))
    return Declined("the largest code need not be the largest value");

  std::ranges::reverse(chain);
  Nodes absorbed = chain;
  absorbed.push_back(&root);
  return Replace(absorbed, [=, &root](Builder& b) {
    Value real = b.Emit(Dequantize{type}, {codes, scale, root.input(2)});
    for (const Node* node : chain) {
      if (ChangesNoCode(*node, type)) continue;
      Values operands = node->inputs();
      operands[0] = real;
      if (node->Is<Pad>() && operands.size() > 1)
        operands[1] = b.Emit(Dequantize{type}, {operands[1], scale, root.input(2)});
      real = b.Emit(node->op(), operands);
    }
    return real;
  });
}

// A check needs to see a whole table dequantised. A backend is better off with the rows that it
// picks.
void Run(Graph& graph, PassContext& context) {
  ApplyEverywhere(context.backend == kReferenceBackend ? HoistDequantize<true>
                                                       : HoistDequantize<false>)(graph, context);
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "HoistDequantize",
                  .description = "dequantises codes before they are moved or pooled, and not after",
                  .run = Run});

}  // namespace
}  // namespace netparity
