#include "formats/onnx/more_outputs.h"

#include <algorithm>
#include <map>
#include <set>

#include "formats/file.h"
#include "formats/onnx/model_file.h"
#include "formats/onnx/nodes.h"

namespace netparity::onnx {

namespace {

// Runtimes turn a pair of Quantize and Dequantize on int8 into one on uint8, and fuse the layers on
// either side, only if nothing else reads the codes. So the pair is doubled, and the codes are
// shown from between the two.
void ShowWithoutReading(wire::GraphProto& graph, const std::set<std::string>& shown) {
  std::map<std::string, std::vector<int>> readers;
  for (int index = 0; index < graph.node_size(); ++index) {
    for (const std::string_view name : NamesRead(graph.node(index)))
      readers[std::string(name)].push_back(index);
  }
  const auto is_axis = [](const wire::AttributeProto& attribute) {
    return attribute.name() == "axis";
  };
  NodeList nodes;
  for (const int index : NodeOrder(graph.node())) {
    const wire::NodeProto& node = graph.node(index);
    *nodes.Add() = node;
    if (node.op_type() != "QuantizeLinear" || !shown.contains(node.output(0)) ||
        readers[node.output(0)].size() != 1 || node.input_size() != 3 ||
        !std::ranges::all_of(node.attribute(), is_axis))
      continue;
    const std::string& codes = node.output(0);
    wire::NodeProto& reader = *graph.mutable_node(readers[codes][0]);
    if (reader.op_type() != "DequantizeLinear" || reader.input(0) != codes) continue;
    const auto add = [&](wire::NodeProto next, const std::string& from, const std::string& to) {
      next.clear_name();
      for (int i = 0; i < (next.op_type() == "Max" ? 2 : 1); ++i) next.set_input(i, codes + from);
      next.set_output(0, codes + to);
      *nodes.Add() = std::move(next);
    };
    wire::NodeProto plain;
    plain.set_op_type("Neg");
    plain.add_input();
    plain.add_output();
    nodes.rbegin()->set_output(0, codes + ".first");
    // With the Quantize's own scale and zero point, so that quantising again changes nothing.
    wire::NodeProto undo = node;
    undo.set_op_type("DequantizeLinear");
    add(undo, ".first", ".real");
    add(plain, ".real", ".negated");
    add(plain, ".negated", ".again");
    add(node, ".again", ".second");
    plain.set_op_type("Max");
    plain.add_input();
    add(plain, ".again", ".copy");
    add(node, ".copy", "");
    reader.set_input(0, codes + ".second");
  }
  graph.mutable_node()->Swap(&nodes);
}

}  // namespace

std::vector<std::string> CopyWithMoreOutputs(const std::filesystem::path& from,
                                             const std::vector<std::string>& values,
                                             const std::filesystem::path& to) {
  const ModelFile file(from);
  for (const wire::TensorProto& tensor : file.graph().initializer()) {
    if (tensor.data_location() == wire::TensorProto::EXTERNAL) return {};
  }
  std::set<std::string_view> computed;
  for (const wire::NodeProto& node : file.graph().node())
    computed.insert(node.output().begin(), node.output().end());
  std::set<std::string_view> outputs;
  for (const wire::ValueInfoProto& output : file.graph().output()) outputs.insert(output.name());

  std::vector<std::string> shown;
  wire::ModelProto more;
  for (const std::string& name : values) {
    if (!computed.contains(name)) continue;
    shown.push_back(name);
    if (!outputs.contains(name)) more.mutable_graph()->add_output()->set_name(name);
  }
  if (shown.empty()) return {};
  wire::ModelProto model;
  if (!model.ParseFromString(ReadFile(from))) return {};
  ShowWithoutReading(*model.mutable_graph(), {shown.begin(), shown.end()});
  model.MergeFrom(more);
  WriteFile(to, model.SerializeAsString());
  return shown;
}

}  // namespace netparity::onnx
