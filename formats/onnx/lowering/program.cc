#include "formats/onnx/lowering/program.h"

#include <fmt/ranges.h>

#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

std::string FunctionKey(std::string_view domain, std::string_view name, std::string_view overload) {
  return fmt::format("{}:{}", FullType(domain, name), overload);
}

std::string FunctionKey(const wire::NodeProto& call) {
  return FunctionKey(call.domain(), call.op_type(), call.overload());
}

}  // namespace

Nesting::Nesting(int& depth) : depth_(&depth) {
  constexpr int kMostDepth = 64;
  if (depth == kMostDepth)
    FailUnsupported(
        "bodies and calls of functions lie more than {} deep; a function may not call itself",
        kMostDepth);
  ++depth;
}

Program::Program(const std::filesystem::path& path, Weights weights) : file_(path) {
  const int64_t opset = StandardOpset(file_.proto().opset_import());
  for (const wire::FunctionProto& function : file_.proto().functions()) {
    const Body body = {
        .inputs = {function.input().begin(), function.input().end()},
        .outputs = {function.output().begin(), function.output().end()},
        .opset = function.opset_import().empty() ? opset : StandardOpset(function.opset_import()),
        .function = &function};
    Require(functions_
                .emplace(FunctionKey(function.domain(), function.name(), function.overload()), body)
                .second,
            "two functions are named {}", function.name());
  }
  // Before any name is viewed, since reading a tensor moves its name.
  file_.ReadTensors(weights);
  AddGraph(file_.graph(), opset);
  RefuseWhatIsMissing();
  FindRepeatedConstants(graphs_.at(&file_.graph()));
  for (const Body::Step& step : main().steps)
    operator_types_->emplace(step.name, step.proto->op_type());
}

const Body& Program::FunctionFor(const wire::NodeProto& call) const {
  return functions_.at(FunctionKey(call));
}

// NOLINTNEXTLINE(misc-no-recursion): see AddSteps.
void Program::AddGraph(const wire::GraphProto& graph, int64_t opset) {
  if (!graph.sparse_initializer().empty()) FailUnsupported("sparse initializers are not supported");
  Body& body = graphs_[&graph];
  body.opset = opset;
  for (const wire::TensorProto& tensor : graph.initializer()) {
    Require(body.initializers.emplace(tensor.name(), &tensor).second,
            "two initializers are named {}", tensor.name());
    has_half_floats_ |= tensor.data_type() == wire::TensorProto::FLOAT16 ||
                        tensor.data_type() == wire::TensorProto::BFLOAT16;
  }
  for (const wire::ValueInfoProto& input : graph.input()) {
    body.inputs.push_back(input.name());
    const int32_t type = input.type().tensor_type().elem_type();
    NoteElementType(type);
    has_half_floats_ |= type == wire::TensorProto::FLOAT16 || type == wire::TensorProto::BFLOAT16;
  }
  for (const wire::ValueInfoProto& output : graph.output()) {
    body.outputs.push_back(output.name());
    NoteElementType(output.type().tensor_type().elem_type());
  }
  AddSteps(graph.node(), body);
}

// Exporters write one for each use of a number. They can be a quarter of the nodes, and each would
// be lowered again for every set of shapes.
void Program::FindRepeatedConstants(Body& body) const {
  constexpr int64_t kMostElements = 8;
  absl::flat_hash_map<std::string, std::string_view> firsts;
  for (Body::Step& step : body.steps) {
    const wire::NodeProto& node = *step.proto;
    if (step.type != "Constant" || node.input_size() > 0 || node.output_size() != 1 ||
        node.output(0).empty() || node.attribute_size() != 1 ||
        node.attribute(0).name() != "value" ||
        node.attribute(0).type() != wire::AttributeProto::TENSOR ||
        !node.attribute(0).ref_attr_name().empty())
      continue;
    try {
      const Tensor value = file_.ValueOf(node.attribute(0).t());
      if (value.size() > kMostElements) continue;
      const std::string_view bytes(static_cast<const char*>(value.data()), value.byte_size());
      const auto [first, is_new] = firsts.emplace(
          fmt::format("{} {}{}", node.attribute(0).t().data_type(), value.type(), bytes),
          node.output(0));
      if (!is_new) step.repeats = first->second;
    } catch (const Error&) {
      continue;  // Lowering it says what is wrong.
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): it refuses to go deep.
void Program::AddSteps(const NodeList& nodes, Body& body) {
  const Nesting nesting(depth_);
  const std::vector<std::string> names = NodeNames(nodes);
  for (const int index : NodeOrder(nodes)) {
    const wire::NodeProto& node = nodes[index];
    for (const std::string& output : node.output())
      Require(output.empty() || !body.initializers.contains(output), "{} is defined twice", output);
    for (const std::string_view name : NamesRead(node)) body.last_readers[name] = body.steps.size();

    const std::string type = FullType(node.domain(), node.op_type());
    const Operator* rule = FindOperator(type);
    const auto function = functions_.find(FunctionKey(node));
    // As in runtimes, a function that has a standard operator's name is only there for want of it.
    if (function != functions_.end() && !IsStandardDomain(node.domain())) rule = nullptr;
    body.steps.push_back({&node, rule, names[index], type,
                          fmt::format("node {} ({})", names[index], node.op_type())});
    if (rule == nullptr && function == functions_.end()) {
      ++missing_operators_[type];
    } else if (rule == nullptr && called_.insert(&function->second).second) {
      const wire::FunctionProto& proto = *function->second.function;
      AddBodies(proto.attribute_proto(), function->second.opset);
      AddSteps(proto.node(), function->second);
    }
    AddBodies(node.attribute(), body.opset);
  }
  for (const std::string_view output : body.outputs) body.last_readers[output] = body.steps.size();
}

// NOLINTNEXTLINE(misc-no-recursion): see AddSteps.
void Program::AddBodies(const google::protobuf::RepeatedPtrField<wire::AttributeProto>& attributes,
                        int64_t opset) {
  for (const wire::AttributeProto& attribute : attributes) {
    if (attribute.has_g()) AddGraph(attribute.g(), opset);
  }
}

void Program::NoteElementType(int64_t element_type) {
  if (std::string name = MissingElementType(element_type); !name.empty())
    missing_types_.insert(std::move(name));
}

void Program::RefuseWhatIsMissing() const {
  std::vector<std::string> operators;
  std::vector<std::string> lists;
  bool is_blocked = false;
  for (const auto& [type, count] : missing_operators_) {
    operators.push_back(fmt::format("{} ({})", type, count));
    is_blocked |= type.starts_with("com.microsoft.nchwc.");
  }
  if (!operators.empty())
    lists.push_back(fmt::format("unsupported operators: {}", fmt::join(operators, ", ")));
  if (!missing_types_.empty())
    lists.push_back(fmt::format("unsupported element types: {}", fmt::join(missing_types_, ", ")));
  if (is_blocked) {
    lists.emplace_back(
        "ONNX Runtime laid this file out for one processor, so save it at ORT_ENABLE_EXTENDED "
        "instead, or check the original model with --candidate-cmd");
  }
  if (!lists.empty()) FailUnsupported("{}", fmt::join(lists, "; "));
}

}  // namespace netparity::onnx
