#include "formats/onnx/more_outputs.h"

#include <set>

#include "formats/file.h"
#include "formats/onnx/model_file.h"

namespace netparity::onnx {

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
  model.MergeFrom(more);
  WriteFile(to, model.SerializeAsString());
  return shown;
}

}  // namespace netparity::onnx
