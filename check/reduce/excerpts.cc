#include "check/reduce/excerpts.h"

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
  std::vector<wire::NodeProto> nodes;
  std::vector<std::string> node_names;
  std::set<std::string> outputs;
  // Of whatever is read or is an output.
  NamedTensors values;
  std::set<std::string> constants;
};

Excerpts::Excerpts(const std::filesystem::path& path, const NamedTensors& inputs,
                   const std::vector<std::string>& extra_outputs)
    : contents_(std::make_unique<Contents>()) {
  Contents& contents = *contents_;
  ImportOptions options = {.input_values = inputs, .extra_outputs = extra_outputs};
  {
    const ModelFile file(path);
    const std::vector<std::string> names = NodeNames(file.graph().node());
    contents.header.set_ir_version(file.ir_version());
    *contents.header.mutable_opset_import() = file.proto().opset_import();
    *contents.header.mutable_functions() = file.proto().functions();
    contents.outputs.insert(extra_outputs.begin(), extra_outputs.end());
    for (const wire::ValueInfoProto& output : file.graph().output())
      contents.outputs.insert(output.name());
    std::set<std::string> read;
    for (const int index : NodeOrder(file.graph().node())) {
      const wire::NodeProto& node = contents.nodes.emplace_back(file.graph().node(index));
      contents.nodes.back().set_name(contents.node_names.emplace_back(names[index]));
      for (const std::string_view name : NamesRead(node)) read.emplace(name);
    }

    options.extra_outputs.insert(options.extra_outputs.end(), read.begin(), read.end());
  }
  const Model model = ImportModel(path, options);
  contents.values = InOuterTypes(model.graph.narrow_types(), Evaluate(model.graph, model.inputs));
  for (const auto& [name, value] : model.graph.outputs()) {
    if (value.is_constant()) contents.constants.insert(name);
  }
}

Excerpts::~Excerpts() = default;

const std::vector<std::string>& Excerpts::node_names() const { return contents_->node_names; }

const std::string& Excerpts::OperatorType(size_t node) const {
  return contents_->nodes.at(node).op_type();
}

NamedTensors Excerpts::Save(const std::vector<size_t>& nodes,
                            const std::filesystem::path& path) const {
  const Contents& contents = *contents_;
  Writer writer(StandardOpset(contents.header.opset_import()));
  writer.ShareOperatorsWith(contents.header);
  NamedTensors inputs;
  std::set<std::string> defined = {""};
  std::set<std::string> read;
  for (const size_t index : nodes) {
    const wire::NodeProto& node = writer.AddNode() = contents.nodes[index];
    for (const std::string_view name : NamesRead(node)) read.emplace(name);
    for (const std::string_view view : NamesRead(node)) {
      const std::string name(view);
      if (!defined.insert(name).second) continue;
      Require(contents.values.contains(name), "{} is no tensor, so it cannot be an input", name);
      const Tensor& value = contents.values.at(name);
      if (contents.constants.contains(name)) {
        writer.AddInitializer(name, value);
      } else {
        writer.AddInput(name, (inputs[name] = value).type());
      }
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
  writer.ShortenNames();
  std::move(writer).Save(path);
  return WithShortNames(inputs);
}

}  // namespace netparity::onnx
