#include "check/strength/copy_bugs.h"

#include <algorithm>

#include "check/numerics/compare.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

// A literal whose element i is element(the constant's values, i).
Value Remade(Builder& b, Value constant, const TensorType& type,
             const std::function<double(const Tensor&, int64_t)>& element) {
  const Tensor old = EvaluateConstant(constant);
  Tensor values(TensorType{DType::kF64, type.shape});
  for (int64_t i = 0; double& value : values.mutable_values<double>()) value = element(old, i++);
  return b.Literal(values.ConvertedTo(type.dtype));
}

Bug ZeroPointOff(std::string_view whose) {
  return Edited(fmt::format("{} zero point off by one", whose),
                [](Builder& b, Op& /*op*/, Values& operands) {
                  operands[2] = b.Add(operands[2], b.ScalarLike(operands[2], 1));
                });
}

// They are read along the other of the first two axes, over and over if that is longer.
Bug ScalesOnWrongAxis() {
  return Edited("scales on the wrong axis", [](Builder& b, Op& op, Values& operands) {
    const Value scale = operands[1];
    if (std::get<Dequantize>(op).block > 1) {
      operands[1] = b.Reshaped(b.Transposed(scale, {1, 0}), scale.shape());
      return;
    }
    const Value codes = operands[0];
    const int64_t wrong = scale.rank() == codes.rank() && scale.shape()[0] > 1 ? 1 : 0;
    Shape shape(codes.rank(), 1);
    shape[wrong] = codes.shape()[wrong];
    operands[1] = Remade(b, scale, {scale.dtype(), shape},
                         [](const Tensor& old, int64_t i) { return old.At(i % old.size()); });
  });
}

Bug Recoded(std::string kind, const std::function<double(const Tensor&, int64_t)>& element) {
  return Edited(std::move(kind), [=](Builder& b, Op& /*op*/, Values& operands) {
    operands[0] = Remade(b, operands[0], operands[0].type(), element);
  });
}

void AddWeightBugs(const Node& node, const std::function<void(Bug)>& add) {
  const Dequantize& op = node.As<Dequantize>();
  if (op.from == DType::kI32) {
    const double most = LargestValue(EvaluateConstant(node.input(0)).ConvertedTo(DType::kF64)) / 2;
    add(Recoded("clipped bias",
                [=](const Tensor& old, int64_t i) { return std::clamp(old.At(i), -most, most); }));
    return;
  }
  add(ZeroPointOff("a weight's"));
  if (node.input(1).type().element_count() > 1 && node.output().rank() > 1 &&
      (op.block == 1 || node.output().rank() == 2))
    add(ScalesOnWrongAxis());
  if (TraitsOf(op.from).bits == 4)
    add(Recoded("swapped nibbles", [](const Tensor& old, int64_t i) {
      return old.At(std::min(i ^ 1, old.size() - 1));
    }));
}

// The range becomes symmetric, so that it no longer does the clamp's work.
Bug DroppedWithRange(const Node& quantize) {
  const DTypeTraits& type = TraitsOf(quantize.As<Quantize>().to);
  return {"dropped Relu", [&type](Builder& b, const Node& dequantize) {
            const Node& twin = dequantize.input(0).producer();
            const Value scale = Remade(b, twin.input(1), twin.input(1).type(),
                                       [](const Tensor& old, int64_t i) { return 2 * old.At(i); });
            const Value zero = b.ScalarLike(
                twin.input(2), static_cast<double>(type.lowest + type.highest + 1) / 2);
            const Value x = twin.input(0).producer().input(0);
            return b.EmitAll(dequantize.op(), {b.Emit(twin.op(), {x, scale, zero}), scale, zero});
          }};
}

// The nodes on either side of a rounding, as far as the model has them under those names.
std::vector<std::string> Neighbours(const Rounding& site, const Node& node, const RoundedCopy& copy,
                                    const Clamps& clamps) {
  std::vector<std::string> names = {site.layer};
  const Node& quantize = node.input(0).producer();
  if (const std::optional<Clamp>& clamp = clamps.at(quantize.name())) names.push_back(clamp->node);
  Nodes around = node.output().readers();
  around.push_back(&quantize.input(0).producer());
  for (const Node* other : around) {
    for (const std::string& source : other->sources())
      names.push_back(source.ends_with("_quant") ? source.substr(0, source.size() - 6) : source);
    for (const Rounding& weights : copy.roundings) {
      const auto reads_them = [&](Value operand) { return operand.name() == weights.value; };
      if (weights.partner && std::ranges::any_of(other->inputs(), reads_them))
        names.push_back(weights.layer);
    }
  }
  return names;
}

}  // namespace

std::vector<CopyBug> CopyBugs(const RoundedCopy& copy, const Clamps& clamps) {
  std::vector<CopyBug> bugs;
  for (const Rounding& site : copy.roundings) {
    const Value value = copy.graph.FindValue(site.value).value();
    const Node& node = value.producer();
    if (site.kind == Rounding::Kind::kCodes) {
      bugs.push_back(
          {site.value, ZeroPointOff("an input's"), Neighbours(site, node, copy, clamps)});
      const Node& quantize = node.input(0).producer();
      const std::optional<Clamp>& clamp = clamps.at(quantize.name());
      if (clamp && quantize.input(0).producer().op() == Op(clamp->op))
        bugs.push_back({site.value, DroppedWithRange(quantize), {clamp->node}});
    } else if (site.partner) {
      const auto add = [&](Bug bug) {
        bugs.push_back({site.value, std::move(bug), {site.partner->node, site.partner->layer}});
      };
      if (node.Is<Dequantize>()) AddWeightBugs(node, add);
      if (!node.Is<Constant>() || node.output().type().element_count() < 2) continue;
      add({node.output().rank() > 1 ? "clipped weights" : "clipped bias",
           [](Builder& b, const Node& literal) {
             const double most = LargestValue(literal.As<Constant>().value) / 2;
             return Values{Remade(
                 b, literal.output(), literal.output().type(),
                 [=](const Tensor& old, int64_t i) { return std::clamp(old.At(i), -most, most); })};
           }});
    }
  }
  return bugs;
}

}  // namespace netparity
