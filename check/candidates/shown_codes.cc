#include "check/candidates/shown_codes.h"

#include <algorithm>
#include <cmath>

#include "check/candidates/candidates.h"
#include "check/candidates/saturation.h"
#include "graph/analysis/codes.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

Tensor Wide(const Op& op, const Tensors& operands) {
  return EvaluateOp(op, operands, Precision::kFloat64)[0];
}

// A code is right if it is the nearest to some value that float32 could have given. `rounded` and
// `exact` are the Quantize's operands in float32 and in float64.
Comparison JudgeCodes(const Node& node, const Tensors& rounded, const Tensors& exact,
                      const Tensor& got) {
  constexpr double kFactor = 32;
  const DTypeTraits& type = TraitsOf(node.As<Quantize>().to);
  const auto in_steps = [](const Tensors& operands) {
    return Wide(Binary{BinaryKind::kDiv}, {operands[0], operands[1]});
  };
  const Tensor steps = in_steps(exact);
  Tensor right = Wide(Binary{BinaryKind::kAdd}, {steps, exact[2].ConvertedTo(DType::kF64)}).Clone();
  const double slack =
      std::max(LargestDifference(steps, in_steps(rounded)),
               UnitRoundoff(DType::kF32) * static_cast<double>(type.highest - type.lowest));
  const Tensor codes = got.ConvertedTo(DType::kF64);
  for (size_t i = 0; double& value : right.mutable_values<double>()) {
    // ONNX leaves the code of NaN open.
    value = std::isnan(value) ? codes.values<double>()[i]
                              : std::clamp(value, static_cast<double>(type.lowest),
                                           static_cast<double>(type.highest));
    ++i;
  }
  return CompareWithin(codes, right, 0.5 + (kFactor * slack));
}

Comparison JudgeRange(const Tensors& rounded, const Tensors& exact, const Tensors& got) {
  const double scale = EvaluateOp(DynamicRange{}, exact)[0].At(0);
  const double slack = 32 * std::max(LargestDifference(rounded[0], exact[0]) / 128,
                                     UnitRoundoff(DType::kF32) * scale);
  Comparison comparison = CompareWithin(got[0], Tensor::Of({}, {scale}), slack);
  const Tensor flat = exact[0].Reshaped({exact[0].size()});
  const double zero = -std::fmin(Wide(Reduce{ReduceKind::kMin, {0}}, {flat}).At(0), 0) / scale;
  if (std::isfinite(zero))
    comparison.Merge(CompareWithin(got[1].ConvertedTo(DType::kF64), Tensor::Of({}, {zero}),
                                   0.5 + (256 * slack / scale)));
  return comparison;
}

std::string GivenName(const std::string& name) { return name + ".shown"; }

// The model, in which all who read a value that was shown read the runtime's.
struct Cut {
  Graph graph;
  NamedTensors inputs;

  Cut(const Graph& model, NamedTensors given, const NamedTensors& got)
      : graph(model.Clone()), inputs(std::move(given)) {
    for (const Node* node : ComputedNodes(graph)) {
      for (const Value value :
           IsOneOf<Quantize, DynamicRange>(node->op()) ? node->outputs() : Values()) {
        const auto shown = got.find(value.name());
        if (shown == got.end() || shown->second.type() != value.type()) continue;
        const Value input =
            graph.Add(Input{value.type()}, {}, {.names = {GivenName(value.name())}, .before = node})
                .output();
        inputs.emplace(input.name(), shown->second);
        graph.ReplaceUses(value, input);
      }
    }
  }

  // Of a node's results. None unless all were shown.
  std::optional<Tensors> Shown(const Node& node) const {
    Tensors shown;
    for (const Value value : node.outputs()) {
      if (!inputs.contains(GivenName(value.name()))) return std::nullopt;
      shown.push_back(inputs.at(GivenName(value.name())));
    }
    return shown;
  }

  // In this graph or in a version of it, the first node whose results the runtime has wrong.
  std::pair<const Node*, Comparison> FirstWrong(const Graph& version) const {
    Walk rounded_walk(version, inputs, Precision::kDeclared);
    Walk exact_walk(version, inputs, Precision::kFloat64);
    std::pair<const Node*, Comparison> wrong;
    const NodeFunction step = [&](const Node& node, const Tensors& rounded) {
      exact_walk.Step([&](const Node& /*same*/, const Tensors& exact) {
        if (const std::optional<Tensors> shown = Shown(node)) {
          wrong.second = node.Is<Quantize>() ? JudgeCodes(node, rounded, exact, (*shown)[0])
                                             : JudgeRange(rounded, exact, *shown);
          if (!wrong.second.agrees()) wrong.first = &node;
        }
        return EvaluateOp(node.op(), exact, Precision::kFloat64);
      });
      return EvaluateOp(node.op(), rounded);
    };
    while (wrong.first == nullptr && rounded_walk.Step(step)) {
    }
    return wrong;
  }
};

}  // namespace

std::vector<std::string> ValuesToShow(const Graph& model) {
  std::vector<std::string> names;
  for (const Node* node : ComputedNodes(model)) {
    for (const Value value :
         IsOneOf<Quantize, DynamicRange>(node->op()) ? node->outputs() : Values())
      names.push_back(value.name());
  }
  return names;
}

std::optional<std::string> DoubtOfPlainRun(const Graph& model, const NamedTensors& inputs,
                                           const NamedTensors& shown, const NamedTensors& plain) {
  const NamedTensors rounded = Evaluate(model, inputs);
  const NamedTensors exact = Evaluate(model, inputs, Precision::kFloat64);
  for (const auto& [name, value] : model.outputs()) {
    if (plain.contains(name) && plain.at(name).type() == value.type()) {
      PooledErrors errors;
      errors.Add(plain.at(name), rounded.at(name), exact.at(name));
      PooledErrors beside_shown;
      beside_shown.Add(plain.at(name), shown.at(name), exact.at(name));
      if (errors.Judge().agrees() || beside_shown.Judge().agrees()) continue;
    }
    return fmt::format(
        "the runtime's codes are right when it shows them, but it gives another {} when it does "
        "not; set a tolerance with --atol and --rtol",
        name);
  }
  return std::nullopt;
}

CheckResult CheckShownCodes(const Graph& model, const NamedTensors& inputs, const NamedTensors& got,
                            const CheckOptions& options) {
  const Cut cut(model, inputs, got);
  CheckOptions on_cut = options;
  on_cut.inputs = {.given = cut.inputs, .seed = options.inputs.seed};
  const auto check = [&](const Graph& graph) {
    CheckResult result =
        CheckRunner(graph, [&](const NamedTensors& /*inputs*/) { return got; }, on_cut);
    if (const auto [node, comparison] = cut.FirstWrong(graph); node != nullptr)
      result.blame = {Culprit::kCandidate, "", {node->sources(), node->name(), comparison}};
    return result;
  };
  CheckResult result = check(cut.graph);
  if (!result.blame) return result;

  Blame& blame = *result.blame;
  const std::optional<Value> inner = cut.graph.FindValue(blame.site.value);
  const Value wrong = inner ? *inner : cut.graph.FindOutput(blame.site.value).value();
  Nodes stretch = NodesBehind({wrong}, [](Value /*value*/) { return false; });
  const auto is_hidden = [&](const Node* node) {
    return node->Is<Quantize>() && !cut.Shown(*node);
  };
  if (const auto hidden = std::ranges::find_if(stretch, is_hidden);
      hidden != stretch.end() && blame.detail.empty()) {
    result.doubts.push_back(fmt::format(
        "the runtime differs at {}, but the codes of {} cannot be shown, and a flipped one could "
        "explain that; give the command {{model}}, with its weights inside the file",
        blame.site.value, (*hidden)->sources().back()));
    result.blame.reset();
    ExcuseFlips(result);
    result.Conclude();
    return result;
  }

  for (const Node* layer : stretch) {
    const std::optional<Graph> saturating = WithSaturation(cut.graph, *layer, cut.inputs);
    const std::optional<Blame> still = saturating ? check(*saturating).blame : blame;
    if (still && still->site.value == blame.site.value) continue;
    stretch = {layer};
    blame.detail =
        "the runtime adds pairs of 8-bit products in 16 bits, which saturate, as x86 does without "
        "VNNI; quantise with reduce_range or with unsigned weights, or set ONNX Runtime's "
        "session.x64quantprecision to 1";
    break;
  }
  constexpr size_t kMostBlamed = 8;
  blame.site.nodes = SourcesOf(stretch);
  if (blame.site.nodes.size() > kMostBlamed)
    blame.site.nodes.erase(blame.site.nodes.begin(), blame.site.nodes.end() - kMostBlamed);
  result.Conclude();
  return result;
}

}  // namespace netparity
