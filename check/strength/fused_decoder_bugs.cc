#include "check/strength/fused_decoder_bugs.h"

namespace netparity {
namespace {

// Reads the axis as a matrix of so many rows, column by column.
Value Shuffled(Builder& b, Value x, int64_t axis, int64_t rows) {
  const Shape& shape = x.shape();
  const Value matrix = b.Reshaped(x, {ElementCount(shape, 0, axis), rows, shape[axis] / rows,
                                      ElementCount(shape, axis + 1, x.rank())});
  return b.Reshaped(b.Emit(Transpose{{0, 2, 1, 3}}, {matrix}), shape);
}

// The node works on operand 0 in another order, and its result is put back.
Bug Misordered(const char* kind, int64_t axis, int64_t rows) {
  return {kind, [=](Builder& b, const Node& node) {
            Values operands = node.inputs();
            operands[0] = Shuffled(b, operands[0], axis, rows);
            return Values{
                Shuffled(b, b.Emit(node.op(), operands), axis, operands[0].shape()[axis] / rows)};
          }};
}

void AddRotationBugs(const Node& node, std::vector<Bug>& bugs) {
  const Value x = node.input(0);
  bugs.push_back(Misordered("rotation of neighbours", x.rank() - 1, x.shape().back() / 2));
  if (node.input(1).rank() < 2) return;
  bugs.push_back(Edited("shifted positions", [](Builder& b, Op& /*op*/, Values& operands) {
    for (const size_t i : {1, 2}) operands[i] = Rolled(b, operands[i], operands[i].rank() - 2);
  }));
}

void AddAttentionBugs(const Node& node, std::vector<Bug>& bugs) {
  const GroupedAttention& op = node.As<GroupedAttention>();
  const int64_t groups = node.input(1).shape()[1];
  const int64_t heads = node.input(0).shape()[1];
  if (1 < groups && groups < heads)
    bugs.push_back(Misordered("wrong grouping of heads", 1, heads / groups));
  if (op.has_mask && node.input(4).rank() > 0) {
    bugs.push_back(Edited("misaligned mask", [](Builder& b, Op& /*op*/, Values& operands) {
      operands[4] = Rolled(b, operands[4], operands[4].rank() - 1);
    }));
  }
  if (!op.has_past) return;
  bugs.push_back(Edited("shifted cache", [](Builder& b, Op& /*op*/, Values& operands) {
    operands.back() = Rolled(b, operands.back(), 2);
  }));
  bugs.push_back(Edited("stale cache", [](Builder& b, Op& /*op*/, Values& operands) {
    const int64_t past = operands.back().shape()[2];
    if (past > 0)
      operands[2] = b.Expanded(b.Sliced(operands.back(), 2, past - 1, 1), operands[2].shape());
  }));
}

}  // namespace

void AddFusedDecoderBugs(const Node& node, std::vector<Bug>& bugs) {
  if (node.Is<Rotation>()) AddRotationBugs(node, bugs);
  if (node.Is<GroupedAttention>()) AddAttentionBugs(node, bugs);
}

Value Rolled(Builder& b, Value x, int64_t axis) {
  const int64_t extent = x.shape()[axis];
  return extent < 2 ? x
                    : b.Emit(Concat{axis},
                             {b.Sliced(x, axis, extent - 1, 1), b.Sliced(x, axis, 0, extent - 1)});
}

}  // namespace netparity
