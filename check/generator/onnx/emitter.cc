#include "check/generator/onnx/emitter.h"

#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "check/generator/onnx/catalogue.h"
#include "graph/error.h"

namespace netparity::onnx_generator {
namespace {

// Before that opset, the operands after the first were those attributes.
struct OldForm {
  std::string_view type;
  int64_t opset;
  std::array<std::string_view, 3> attributes;
};

constexpr auto kOldForms = std::to_array<OldForm>({{"Clip", 11, {"min", "max"}},
                                                   {"Dropout", 12, {"ratio"}},
                                                   {"Pad", 11, {"pads", "value"}},
                                                   {"ReduceSum", 13, {"axes"}},
                                                   {"Slice", 10, {"starts", "ends", "axes"}},
                                                   {"Split", 13, {"split"}},
                                                   {"Squeeze", 13, {"axes"}},
                                                   {"Unsqueeze", 13, {"axes"}}});

void AddAttribute(std::string& attributes, std::string_view name, const std::string& value) {
  attributes += fmt::format("{}{}={}", attributes.empty() ? "" : ", ", name, value);
}

void SpellForOpset(int64_t opset, const std::string& type, std::string& attributes,
                   std::vector<Operand>& operands) {
  const auto* listed = std::ranges::find(kOldForms, type, &OldForm::type);
  if (listed == kOldForms.end() && !type.starts_with("Reduce")) return;
  const OldForm form = listed != kOldForms.end() ? *listed : OldForm{type, 18, {"axes"}};
  if (opset >= form.opset) return;
  for (size_t i = 1; i < operands.size(); ++i) {
    const std::optional<Tensor>& value = operands[i].constant;
    if (!value && operands[i].name.empty()) continue;
    Require(value && i <= form.attributes.size() && !form.attributes.at(i - 1).empty(),
            "{} has no such operand at opset {}", type, opset);
    AddAttribute(attributes, form.attributes.at(i - 1),
                 IsFloat(value->dtype()) ? fmt::format("{:e}", value->At(0))
                                         : fmt::format("{}", value->ToInts()));
  }
  operands.resize(1);
}

void RequireOpset(int64_t opset, const std::string& type, const std::string& attributes) {
  const auto& first_opsets = TheCatalogue().first_opsets;
  const auto first = first_opsets.find(type);
  Require(first == first_opsets.end() || opset >= first->second, "opset {} lacks {}", opset, type);
  Require(opset >= 11 || !absl::StrContains(attributes, '-'),
          "opset {} counts no axis from the end", opset);
  Require(opset >= 10 || !absl::StrContains(attributes, "ceil_mode"), "opset {} lacks ceil_mode",
          opset);
  Require(
      opset >= 16 || !type.starts_with("Scatter") || !absl::StrContains(attributes, "reduction"),
      "opset {} scatters with no reduction", opset);
}

bool IsOneOf(std::string_view type, std::initializer_list<std::string_view> types) {
  return std::ranges::count(types, type) > 0;
}

bool GivesTensor(std::string_view type) {
  return !IsOneOf(type, {"SequenceConstruct", "SequenceEmpty", "SequenceErase", "SequenceInsert",
                         "SplitToSequence", "Optional"});
}

}  // namespace

const std::string& Emitter::NameOf(Operand& operand) {
  if (operand.name.empty() && operand.constant) {
    operand.name = draft_->NewName(IsFloat(operand.constant->dtype()) ? "w" : "k");
    draft_->constants.emplace(operand.name, *operand.constant);
  }
  return operand.name;
}

std::string Emitter::AddInput(Port port) {
  port.name = draft_->NewName("x");
  return draft_->inputs.emplace_back(std::move(port)).name;
}

Names Emitter::AddNode(std::string type, std::string attributes, std::vector<Operand> operands,
                       size_t results) {
  SpellForOpset(draft_->opset, type, attributes, operands);
  RequireOpset(draft_->opset, type, attributes);
  Require(type != "Gemm" || operands.size() == 3 || draft_->opset >= 11, "Gemm needs a bias");
  if (type == "Split" && operands.size() == 1 && draft_->opset >= 18)
    AddAttribute(attributes, "num_outputs", std::to_string(results));
  if ((IsOneOf(type, {"Add", "Mul", "And", "Or"}) && dice_->OneIn(4)) ||
      (type == "Sub" && dice_->OneIn(10)))
    std::ranges::reverse(operands);
  if (type == "Add" && dice_->OneIn(40)) type = "Sub";
  Names inputs(operands.size());
  std::ranges::transform(operands, inputs.begin(), [&](Operand& each) { return NameOf(each); });
  Names outputs = AddPlainNode(type, attributes, inputs, results);
  if (!GivesTensor(type)) return outputs;
  // A value that someone else needs must not be fused away.
  if (bodies_.size() == 1 && !is_function_ && dice_->OneIn(shows_one_in_)) {
    draft_->output_names.push_back(
        dice_->OneIn(2) ? outputs[0] : AddPlainNode("Cast", "to=1", {outputs[0]}, 1)[0]);
  }
  if (dice_->OneIn(60)) outputs[0] = AddPlainNode("Identity", "", {outputs[0]}, 1)[0];
  return outputs;
}

Names Emitter::AddPlainNode(const std::string& type, const std::string& attributes,
                            const Names& operands, size_t results) {
  Names outputs(results);
  for (std::string& name : outputs) name = draft_->NewName(type);
  Names spelled = operands;
  while (!spelled.empty() && spelled.back().empty()) spelled.pop_back();
  read_.insert(spelled.begin(), spelled.end());
  std::ranges::replace(spelled, std::string(), std::string(R"("")"));
  Body& body = bodies_.back();
  body.defined.insert(outputs.begin(), outputs.end());
  body.text +=
      fmt::format("[{}] {} = {}{}({})\n", outputs[0], fmt::join(outputs, ", "), type,
                  attributes.empty() ? "" : "<" + attributes + ">", fmt::join(spelled, ", "));
  return outputs;
}

void Emitter::BeginBody() {
  has_bodies_ = true;
  bodies_.emplace_back();
}

std::string Emitter::EndBody(const std::string& inputs, std::vector<Operand> results) {
  Names outputs;
  for (Operand& result : results) {
    const std::string name = NameOf(result);
    const bool is_own =
        bodies_.back().defined.contains(name) && std::ranges::count(outputs, name) == 0;
    outputs.push_back(is_own ? name : AddPlainNode("Identity", "", {name}, 1)[0]);
  }
  const std::string text = std::move(bodies_.back().text);
  bodies_.pop_back();
  return fmt::format("{} ({}) => ({}) {{\n{}}}", draft_->NewName("body"), inputs,
                     fmt::join(outputs, ", "), text);
}

void Emitter::Finish(const Names& results) {
  const Body& body = bodies_.at(0);
  Require(
      std::ranges::all_of(results, [&](const auto& name) { return body.defined.contains(name); }),
      "no node computes the result");
  if (!is_function_ || has_bodies_) {
    draft_->nodes += body.text;
    return;
  }
  std::erase_if(read_,
                [&](const auto& name) { return name.empty() || body.defined.contains(name); });
  const std::string name = draft_->NewName("block");
  const std::string inputs = fmt::format("{}", fmt::join(read_, ", "));
  const std::string outputs = fmt::format("{}", fmt::join(results, ", "));
  draft_->nodes += fmt::format("[{0}] {1} = local.{0}({2})\n", name, outputs, inputs);
  draft_->functions +=
      fmt::format("<domain: \"local\", opset_import: [\"\": {}]> {} ({}) => ({}) {{\n{}}}\n",
                  draft_->opset, name, inputs, outputs, body.text);
}

}  // namespace netparity::onnx_generator
