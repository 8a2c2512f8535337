#include "check/copies/clamps.h"

#include <algorithm>
#include <cmath>

#include "check/candidates/sketches.h"
#include "check/numerics/compare.h"
#include "graph/analysis/extract.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

// Whether it changes nothing that the codes would not. Their range may reach half a step further,
// since 0 must be among them.
bool IsDoneBy(const Node& clamp, const Node& quantize) {
  if (!clamp.Is<Unary>()) return false;
  const Unary& op = clamp.As<Unary>();
  const ValueRange range = RangeOfCodes(quantize).value();
  const double slack = 0.501 * std::abs(quantize.input(1).producer().As<Constant>().value.At(0));
  if (op.kind == UnaryKind::kRelu) return range.low >= 0;
  return op.kind == UnaryKind::kClip && range.low >= op.alpha - slack &&
         range.high <= op.beta + slack;
}

std::optional<Clamp> AsClamp(const Node* node) {
  return node != nullptr ? std::optional(Clamp{node->As<Unary>(), node->sources().back()})
                         : std::nullopt;
}

// Tells by its value which of the model's a quantiser reads, and what the model does with that.
class ClampFinder {
 public:
  ClampFinder(const Graph& model, const NamedTensors& inputs) {
    for (const Value input : model.inputs()) index_.Add({input, Sketch(inputs.at(input.name()))});
    EvaluateWith(model, inputs, Precision::kDeclared,
                 [&](const Node& node, const Tensors& operands) {
                   Tensors results = EvaluateOp(node.op(), operands);
                   index_.Add({node.output(), Sketch(results[0])});
                   return results;
                 });
  }

  const Node* Find(const Node& quantize, const Tensor& operand) {
    const std::vector<size_t> near =
        index_.Near(operand.type(), Sketch(operand), 1e-6 * LargestValue(operand), next_);
    for (const size_t position : near) {
      next_ = position;
      const Value value = index_.entries()[position].value;
      for (const Node* reader : value.readers()) {
        if (IsDoneBy(*reader, quantize)) return reader;
      }
    }
    if (!near.empty()) return nullptr;
    // It lies behind a fault. The next clamp that fits is a good guess, and spares further
    // findings.
    for (size_t position = next_ + 1; position < index_.entries().size(); ++position) {
      const Node& node = index_.entries()[position].value.producer();
      if (node.output().type() != operand.type() || !IsDoneBy(node, quantize)) continue;
      next_ = position;
      return &node;
    }
    return nullptr;
  }

 private:
  SketchIndex index_;
  size_t next_ = 0;
};

}  // namespace

std::optional<ValueRange> RangeOfCodes(const Node& quantize) {
  std::array<double, 2> numbers{};
  for (const size_t i : {0, 1}) {
    const Node& literal = quantize.input(i + 1).producer();
    if (!literal.Is<Constant>() || literal.As<Constant>().value.size() != 1) return std::nullopt;
    numbers.at(i) = literal.As<Constant>().value.At(0);
  }
  const DTypeTraits& type = TraitsOf(quantize.As<Quantize>().to);
  const double first = (static_cast<double>(type.lowest) - numbers[1]) * numbers[0];
  const double last = (static_cast<double>(type.highest) - numbers[1]) * numbers[0];
  return ValueRange{std::min(first, last), std::max(first, last)};
}

void FindClamps(const Graph& model, const Graph& candidate, const std::function<Graph()>& unrounded,
                const std::function<NamedTensors()>& inputs, Clamps& clamps) {
  std::map<std::string, const Node*> open;
  for (const Node* node : ComputedNodes(candidate)) {
    if (!node->Is<Quantize>() || !clamps.emplace(node->name(), std::nullopt).second ||
        !RangeOfCodes(*node))
      continue;
    if (std::ranges::any_of(model.nodes(),
                            [&](const Node& clamp) { return IsDoneBy(clamp, *node); }))
      open.emplace(node->name(), node);
  }
  if (open.empty()) return;
  const NamedTensors values = inputs();
  ClampFinder finder(model, values);
  EvaluateWith(unrounded(), values, Precision::kDeclared,
               [&](const Node& node, const Tensors& operands) {
                 const auto found = open.find(node.name());
                 if (found != open.end())
                   clamps[node.name()] = AsClamp(finder.Find(*found->second, operands[0]));
                 const std::optional<Clamp> clamp =
                     clamps.contains(node.name()) ? clamps.at(node.name()) : std::nullopt;
                 return EvaluateOp(clamp ? clamp->op : node.op(), operands);
               });
}

}  // namespace netparity
