#include "check/reduce/excerpts.h"

#include <algorithm>
#include <map>
#include <set>

#include "formats/file_names.h"
#include "formats/onnx/export/writer.h"
#include "formats/onnx/import.h"
#include "formats/onnx/model_file.h"
#include "formats/onnx/nodes.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::onnx {

struct Excerpts::Contents {
  // Without its graph.
  wire::ModelProto header;
  // By name, as the file has them.
  std::map<std::string, wire::ValueInfoProto> declarations;
  // Of the inputs that have initializers.
  NamedTensors defaults;
  bool has_open_sizes = false;
  std::vector<wire::NodeProto> nodes;
  std::vector<std::string> node_names;
  std::set<std::string> outputs;
  // Of whatever is read or is an output.
  NamedTensors values;
  std::set<std::string> constants;

  // A value that no node of the excerpt computes.
  void Supply(const std::string& name, Writer& writer, NamedTensors& inputs) const {
    Require(values.contains(name), "{} is no tensor, so it cannot be an input", name);
    const Tensor& value = values.at(name);
    const bool is_constant = constants.contains(name);
    const bool has_default = defaults.contains(name);
    if (is_constant || has_default)
      writer.AddInitializer(name, has_default ? defaults.at(name) : value);
    if (!is_constant || has_default) writer.AddInput(name, value.type());
    if (!is_constant) inputs[name] = value;
  }

  bool MayCall(const wire::NodeProto& node) const {
    return std::ranges::count(header.functions(), node.op_type(), &wire::FunctionProto::name) > 0 ||
           std::ranges::any_of(node.attribute(), &wire::AttributeProto::has_g);
  }

  // A fault may need a size to be open, or an inner value to be declared.
  void Redeclare(wire::GraphProto& graph) const {
    const auto declared = [&](const std::string& name) {
      const auto found = declarations.find(name);
      const bool has_shape =
          found != declarations.end() && found->second.type().tensor_type().has_shape();
      return has_shape ? &found->second : nullptr;
    };
    for (wire::ValueInfoProto& input : *graph.mutable_input()) {
      if (const auto* original = declared(input.name())) input = *original;
    }
    std::set<std::string> results;
    for (wire::ValueInfoProto& output : *graph.mutable_output()) {
      results.insert(output.name());
      if (const auto* original = declared(output.name())) {
        output = *original;
      } else if (has_open_sizes) {
        for (auto& extent :
             *output.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim())
          extent.Clear();
      }
    }
    for (const wire::NodeProto& node : graph.node()) {
      for (const std::string& name : node.output()) {
        if (const auto* original = declared(name); original != nullptr && !results.contains(name))
          *graph.add_value_info() = *original;
      }
    }
  }
};

Excerpts::Excerpts(const std::filesystem::path& path, const NamedTensors& inputs,
                   const std::vector<std::string>& extra_outputs)
    : contents_(std::make_unique<Contents>()) {
  Contents& contents = *contents_;
  ImportOptions options = {.input_values = inputs, .extra_outputs = extra_outputs, .fixed_seed = 1};
  options.input_values.erase(std::string(kRandomSeed));
  std::vector<std::string> overridable;
  {
    const ModelFile file(path);
    const std::vector<std::string> names = NodeNames(file.graph().node());
    contents.header.set_ir_version(file.ir_version());
    *contents.header.mutable_opset_import() = file.proto().opset_import();
    *contents.header.mutable_functions() = file.proto().functions();
    contents.outputs.insert(extra_outputs.begin(), extra_outputs.end());
    for (const wire::ValueInfoProto& output : file.graph().output())
      contents.outputs.insert(output.name());
    const wire::GraphProto& graph = file.graph();
    for (const auto* values : {&graph.input(), &graph.output(), &graph.value_info()}) {
      for (const wire::ValueInfoProto& value : *values)
        contents.declarations.emplace(value.name(), value);
    }
    for (const wire::TensorProto& tensor : graph.initializer()) {
      if (file.ir_version() > 3 &&
          std::ranges::count(graph.input(), tensor.name(), &wire::ValueInfoProto::name) > 0)
        overridable.push_back(tensor.name());
    }
    std::set<std::string> read;
    for (const int index : NodeOrder(file.graph().node())) {
      const wire::NodeProto& node = contents.nodes.emplace_back(file.graph().node(index));
      contents.nodes.back().set_name(contents.node_names.emplace_back(names[index]));
      for (const std::string_view name : NamesRead(node)) read.emplace(name);
    }

    options.extra_outputs.insert(options.extra_outputs.end(), read.begin(), read.end());
  }
  const Model model = ImportModel(path, options);
  contents.has_open_sizes = model.is_specialized;
  contents.values = InOuterTypes(model.graph.narrow_types(), Evaluate(model.graph, model.inputs));
  for (const auto& [name, value] : model.graph.outputs()) {
    if (value.is_constant()) contents.constants.insert(name);
  }
  size_t overridden = 0;
  for (const std::string& name : overridable) overridden += options.input_values.erase(name);
  const Model plain = overridden > 0 ? ImportModel(path, options) : Model();
  const NamedTensors usual =
      overridden > 0 ? InOuterTypes(plain.graph.narrow_types(), Evaluate(plain.graph, plain.inputs))
                     : contents.values;
  for (const std::string& name : overridable) {
    if (usual.contains(name)) contents.defaults.emplace(name, usual.at(name));
  }
}

Excerpts::~Excerpts() = default;

const std::vector<std::string>& Excerpts::node_names() const { return contents_->node_names; }

std::set<std::string> Excerpts::OperatorTypes(size_t node) const {
  const wire::NodeProto& call = contents_->nodes.at(node);
  for (const wire::FunctionProto& function : contents_->header.functions()) {
    if (function.name() != call.op_type() || function.domain() != call.domain()) continue;
    std::set<std::string> types;
    for (const wire::NodeProto& inner : function.node()) types.insert(inner.op_type());
    return types;
  }
  return {call.op_type()};
}

NamedTensors Excerpts::Save(const std::vector<size_t>& nodes,
                            const std::filesystem::path& path) const {
  const Contents& contents = *contents_;
  Writer writer(StandardOpset(contents.header.opset_import()));
  const bool calls = std::ranges::any_of(
      nodes, [&](size_t index) { return contents.MayCall(contents.nodes[index]); });
  writer.ShareOperatorsWith(contents.header, calls);
  NamedTensors inputs;
  std::set<std::string> defined = {""};
  std::set<std::string> read;
  for (const size_t index : nodes) {
    const wire::NodeProto& node = writer.AddNode() = contents.nodes[index];
    for (const std::string_view name : NamesRead(node)) read.emplace(name);
    for (const std::string_view view : NamesRead(node)) {
      const std::string name(view);
      if (defined.insert(name).second) contents.Supply(name, writer, inputs);
    }
    defined.insert(node.output().begin(), node.output().end());
  }
  // Making an inner value an output would switch off the very fusions that may be at fault.
  for (const size_t index : nodes) {
    for (const std::string& name : contents.nodes[index].output()) {
      const bool is_result = contents.outputs.contains(name) || !read.contains(name);
      if (is_result && contents.values.contains(name))
        writer.AddOutput(name, contents.values.at(name).type());
    }
  }
  contents.Redeclare(writer.graph());
  writer.ShortenNames();
  std::move(writer).Save(path);
  return WithShortNames(inputs);
}

}  // namespace netparity::onnx
