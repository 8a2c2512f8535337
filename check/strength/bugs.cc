#include "check/strength/bugs.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "check/strength/fused_decoder_bugs.h"
#include "graph/error.h"

namespace netparity {
namespace {

using Bugs = std::vector<Bug>;

float OtherEpsilon(double epsilon) { return static_cast<float>(epsilon) == 1e-5F ? 1e-6F : 1e-5F; }

void AddBiasBug(const Node& node, Bugs& bugs) {
  const bool has_bias = std::visit(
      [](const auto& op) {
        if constexpr (requires { op.has_bias; }) return op.has_bias;
        return false;
      },
      node.op());
  const bool is_recurrent = IsOneOf<Lstm, Gru>(node.op());
  if (!has_bias && !is_recurrent && !IsOneOf<LayerNorm, GroupNorm>(node.op())) return;
  bugs.push_back(Edited("dropped bias",
                        [index = is_recurrent ? 3 : 2](Builder& b, Op& /*op*/, Values& operands) {
                          operands[index] = b.Filled(operands[index].type(), 0);
                        }));
}

void AddWeightBugs(const Node& node, Bugs& bugs) {
  if (!IsOneOf<Conv, ConvTranspose, Linear, MatMul>(node.op()) || !node.input(1).is_constant())
    return;
  const Shape& shape = node.input(1).shape();
  const int64_t rank = node.input(1).rank();
  const int64_t first = node.Is<MatMul>() ? rank - 2 : 0;
  const bool outputs_second =
      node.Is<ConvTranspose>() || (node.Is<MatMul>() && !node.As<MatMul>().transpose_b);
  if (const int64_t axis = first + (outputs_second ? 1 : 0); shape[axis] > 1) {
    Ints channels = Iota(shape[axis]);
    std::swap(channels[0], channels[1]);
    bugs.push_back(Edited("swapped channels", [=](Builder& b, Op& /*op*/, Values& operands) {
      operands[1] = b.Emit(Gather{axis},
                           {operands[1], b.Literal(Tensor::Of({std::ssize(channels)}, channels))});
    }));
  }
  if (shape[first] == shape[first + 1] && shape[first] > 1) {
    Ints order = Iota(rank);
    std::swap(order[first], order[first + 1]);
    bugs.push_back(Edited("transposed weight", [=](Builder& b, Op& /*op*/, Values& operands) {
      operands[1] = b.Emit(Transpose{order}, {operands[1]});
    }));
  }
}

// For those that have an epsilon, or a window with padding.
void AddAttributeBugs(const Node& node, Bugs& bugs) {
  std::visit(
      [&]<typename T>(T wrong) {
        const auto add = [&](const char* kind) {
          bugs.push_back(
              Edited(kind, [wrong](Builder& /*b*/, Op& op, Values& /*operands*/) { op = wrong; }));
        };
        if constexpr (requires { wrong.epsilon; }) {
          wrong.epsilon = OtherEpsilon(wrong.epsilon);
          add("wrong epsilon");
        } else if constexpr (requires { wrong.window; }) {
          if (wrong.window.pads_begin.back() == 0) return;
          --wrong.window.pads_begin.back();
          ++wrong.window.pads_end.back();
          // A pool's last window must keep a real element.
          if constexpr (requires { wrong.kernel; }) {
            if (wrong.window.pads_end.back() >= wrong.kernel.back()) return;
          }
          add("shifted padding");
        }
      },
      node.op());
}

void AddPostOpBugs(const Node& node, Bugs& bugs) {
  const PostOps* post_ops = PostOpsOf(node.op());
  if (post_ops == nullptr) return;
  size_t operand = node.inputs().size() - post_ops->operand_count();
  for (size_t step = 0; step < post_ops->steps.size(); ++step) {
    const bool is_binary = std::holds_alternative<Binary>(post_ops->steps[step]);
    const bool is_gate = post_ops->steps[step] == PostOps::Step(Binary{BinaryKind::kMul});
    const char* of_operand = is_gate ? "dropped factor" : "dropped residual";
    bugs.push_back(Edited(is_binary ? of_operand : "dropped activation",
                          [=](Builder& /*b*/, Op& op, Values& operands) {
                            PostOpsOf(op)->steps.erase(PostOpsOf(op)->steps.begin() + step);
                            if (is_binary) operands.erase(operands.begin() + operand);
                          }));
    if (is_binary) ++operand;
  }
}

void AddFormulaBugs(const Node& node, Bugs& bugs) {
  if (!node.Is<Formula>()) return;
  const std::vector<PostOps::Step>& steps = node.As<Formula>().steps.steps;
  for (size_t dropped = 0; dropped < steps.size(); ++dropped) {
    const auto* unary = std::get_if<Unary>(&steps[dropped]);
    if (unary != nullptr ? !unary->IsActivation()
                         : steps[dropped] != PostOps::Step(Binary{BinaryKind::kAdd}))
      continue;
    bugs.push_back({unary != nullptr ? "dropped activation" : "dropped residual",
                    [dropped](Builder& b, const Node& formula) {
                      size_t index = 0;
                      return formula.As<Formula>().Evaluate(
                          formula.inputs(), [&](const PostOps::Step& step, const Values& operands) {
                            if (index++ == dropped)
                              return b.Emit(Expand{formula.output().shape()}, {operands[0]});
                            return std::visit([&](const auto& op) { return b.Emit(op, operands); },
                                              step);
                          });
                    }});
  }
}

// Files spell a bias, a residual and a normalisation's epsilon alike, as a sum.
void AddSumBug(const Node& node, Bugs& bugs) {
  if (node.op() != Op(Binary{BinaryKind::kAdd})) return;
  // Of two whole tensors, the older is the shortcut.
  const auto standing = [&](Value x) {
    return std::tuple(x.type() == node.output().type(), !x.is_constant(), x.id());
  };
  const size_t kept = standing(node.input(1)) > standing(node.input(0)) ? 1 : 0;
  const Value other = node.input(1 - kept);
  if (node.input(kept).type() != node.output().type()) return;
  const auto is_root = [](const Node* reader) {
    return reader->op() == Op(Unary{UnaryKind::kSqrt});
  };
  if (other.producer().Is<Constant>() && other.type().element_count() == 1 &&
      std::ranges::any_of(node.output().readers(), is_root)) {
    const float wrong = OtherEpsilon(other.producer().As<Constant>().value.At(0));
    bugs.push_back(Edited("wrong epsilon", [=](Builder& b, Op& /*op*/, Values& operands) {
      operands[1 - kept] = b.Filled(operands[1 - kept].type(), wrong);
    }));
  } else {
    bugs.push_back(Dropped(other.is_constant() ? "bias" : "residual", kept));
  }
}

}  // namespace

Bug Dropped(std::string_view what, size_t kept_operand) {
  return {fmt::format("dropped {}", what),
          [=](Builder& /*b*/, const Node& node) { return Values{node.input(kept_operand)}; }};
}

Bug Edited(std::string kind, const std::function<void(Builder&, Op&, Values&)>& edit) {
  return {std::move(kind), [=](Builder& b, const Node& node) {
            Op op = node.op();
            Values operands = node.inputs();
            edit(b, op, operands);
            return b.EmitAll(op, operands);
          }};
}

void Bug::Inject(Graph& graph, const Node& node) const {
  ReplaceNode(graph, node, [&](Builder& b) { return build(b, node); });
}

std::vector<Bug> PlausibleBugs(const Node& node) {
  Bugs bugs;
  if (!node.is_computed() || !IsFloat(node.output().dtype()) ||
      node.output().type().element_count() == 0)
    return bugs;
  if (node.Is<Unary>() && node.As<Unary>().IsActivation()) bugs.push_back(Dropped("activation"));
  if (node.Is<BatchNorm>()) bugs.push_back(Dropped("batch norm"));
  if (IsOneOf<LayerNorm, RmsNorm, GroupNorm, Lrn>(node.op()))
    bugs.push_back(Dropped("normalisation"));
  for (const auto add : {AddBiasBug, AddWeightBugs, AddAttributeBugs, AddPostOpBugs, AddFormulaBugs,
                         AddSumBug, AddFusedDecoderBugs})
    add(node, bugs);
  return bugs;
}

}  // namespace netparity
