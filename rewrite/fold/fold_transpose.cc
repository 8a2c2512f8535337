// MatMul(Transpose(a), b) => a MatMul that reads a transposed, and likewise for b.

#include <vector>

#include "rewrite/rule.h"

namespace netparity {
namespace {

Outcome FoldTranspose(const Node& root) {
  if (!root.Is<MatMul>()) return NoMatch();
  MatMul op = root.As<MatMul>();
  Values operands = root.inputs();
  std::vector<const Node*> absorbed;
  Outcome outcome = NoMatch();
  for (const size_t side : {0, 1}) {
    const Node& transpose = operands[side].producer();
    if (!transpose.Is<Transpose>() || !transpose.is_computed()) continue;
    if (transpose.As<Transpose>().order != MatrixTransposeOrder(operands[side].rank())) {
      outcome = Declined("the transpose does not swap just the last two axes");
      continue;
    }
    bool& transposed = side == 0 ? op.transpose_a : op.transpose_b;
    transposed = !transposed;
    operands[side] = transpose.input(0);
    absorbed.push_back(&transpose);
  }
  if (absorbed.empty()) return outcome;
  absorbed.push_back(&root);
  return Replace(absorbed, [=](Builder& b) { return b.Emit(op, operands); });
}

[[maybe_unused]] const bool kRegistered = RegisterPass(
    {.name = "FoldTranspose",
     .description = "moves a transpose of the last two axes into the matrix product that reads it",
     .run = ApplyEverywhere(FoldTranspose)});

}  // namespace
}  // namespace netparity
