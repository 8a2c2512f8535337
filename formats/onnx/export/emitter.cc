#include "formats/onnx/export/emitter.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "graph/error.h"
#include "kernels/plain/recipe.h"

namespace netparity::onnx {

Emitter::Emitter(const Graph& graph) : graph_(&graph), names_(graph.value_id_limit()) {
  for (const Value input : graph.inputs()) {
    const auto draws = [](const Node* reader) { return reader->Is<RandomDraw>(); };
    // ONNX's random operators seed themselves.
    if (input.name() == kRandomSeed && std::ranges::all_of(input.readers(), draws)) continue;
    const DType outer = OuterType(graph, input.name(), input.dtype());
    writer_.AddInput(names_[input.id()] = value_names_.Claim(input.name()), {outer, input.shape()});
  }
  for (const auto& [name, value] : graph.outputs()) {
    const DType outer = OuterType(graph, name, value.dtype());
    writer_.AddOutput(name, {outer, value.shape()});
    if (names_[value.id()] == name ||
        (IsNarrow(outer) && std::ranges::count(graph.inputs(), name, &Value::name) > 0))
      continue;
    if (value_names_.Claim(name) != name)
      FailUnsupported("ONNX cannot have an output {} that differs from the input of that name",
                      name);
    if (names_[value.id()].empty() && !value.is_constant() && !IsNarrow(outer))
      names_[value.id()] = name;
  }
  for (const Value input : graph.inputs()) {
    if (!graph.narrow_types().contains(input.name())) continue;
    Begin(input.producer());
    CastTo(graph.narrow_types().at(input.name()));
    names_[input.id()] = Part("Cast", {input.name()}, CastTo(input.dtype()));
  }
}

std::string Emitter::Name(Value value) {
  std::string& name = names_[value.id()];
  if (!name.empty()) return name;
  // An empty name means an absent input.
  name = value_names_.Claim(value.name().empty() ? "value" : value.name());
  if (value.is_constant()) writer_.AddInitializer(name, plain::EvaluateConstant(value));
  return name;
}

Names Emitter::Inputs() {
  Names names;
  for (const Value input : node_->inputs()) names.push_back(Name(input));
  return names;
}

std::string Emitter::Literal(const Tensor& value) {
  std::string name = value_names_.Claim(node_->name() + ".constant");
  writer_.AddInitializer(name, value);
  return name;
}

Names Emitter::Parts(const char* type, const Names& inputs, size_t count,
                     const std::vector<Attribute>& attributes) {
  Names outputs(count);
  for (std::string& name : outputs) name = value_names_.Claim(node_->name() + ".step");
  Add(type, inputs, outputs, attributes);
  return outputs;
}

std::string Emitter::Result(const char* type, const Names& inputs,
                            const std::vector<Attribute>& attributes, size_t index) {
  std::string name = Name(node_->output(index));
  Add(type, inputs, {name}, attributes);
  return name;
}

std::vector<Attribute> Emitter::CastTo(DType dtype, bool saturates) {
  std::vector<Attribute> attributes = {{"to", ToElementType(dtype)}};
  if (IsFloat(dtype) && TraitsOf(dtype).bits == 8)
    attributes.push_back({"saturate", saturates ? 1 : 0});
  if (dtype == DType::kF4E2M1) RequireOpset(23);
  if (dtype == DType::kI2 || dtype == DType::kU2) RequireOpset(25);
  if (dtype == DType::kF8E8M0) {
    RequireOpset(24);
    attributes.push_back({"round_mode", std::string("nearest")});
  }
  return attributes;
}

Writer Emitter::Finish() && {
  for (const auto& [name, value] : graph_->outputs()) {
    Begin(value.producer());
    const DType outer = OuterType(*graph_, name, value.dtype());
    if (!IsNarrow(outer)) {
      if (Name(value) != name) Add("Identity", {Name(value)}, {name}, {});
    } else if (std::ranges::count(graph_->inputs(), name, &Value::name) == 0) {
      Add("Cast", {Name(value)}, {name}, CastTo(outer));
    }
  }
  return std::move(writer_);
}

void Emitter::Add(const char* type, const Names& inputs, const Names& outputs,
                  const std::vector<Attribute>& attributes) {
  wire::NodeProto& node = writer_.AddNode();
  node.set_op_type(type);
  node.set_name(node_names_.Claim(fmt::format("{}", fmt::join(node_->sources(), "+"))));
  node.mutable_input()->Assign(inputs.begin(), inputs.end());
  node.mutable_output()->Assign(outputs.begin(), outputs.end());
  for (const auto& [name, value] : attributes) {
    wire::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    if (const auto* list = std::get_if<Ints>(&value)) {
      attribute.set_type(wire::AttributeProto::INTS);
      attribute.mutable_ints()->Assign(list->begin(), list->end());
    } else if (const auto* number = std::get_if<float>(&value)) {
      attribute.set_type(wire::AttributeProto::FLOAT);
      attribute.set_f(*number);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      attribute.set_type(wire::AttributeProto::STRING);
      attribute.set_s(*text);
    } else {
      attribute.set_type(wire::AttributeProto::INT);
      attribute.set_i(std::get<int64_t>(value));
    }
  }
}

}  // namespace netparity::onnx
