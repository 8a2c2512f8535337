#include "formats/onnx/export/writer.h"

#include <algorithm>
#include <array>
#include <map>

#include "formats/file.h"
#include "formats/file_names.h"

namespace netparity::onnx {
namespace {

void Declare(wire::ValueInfoProto& info, const std::string& name, const TensorType& type) {
  info.set_name(name);
  wire::TypeProto::Tensor& tensor = *info.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(ToElementType(type.dtype));
  wire::TensorShapeProto& shape = *tensor.mutable_shape();
  for (const int64_t extent : type.shape) shape.add_dim()->set_dim_value(extent);
}

}  // namespace

int64_t IrVersion(int64_t opset) {
  constexpr auto kFirstOpsets = std::to_array<int64_t>({10, 11, 12, 15, 19, 21, 23, 24, 25});
  return 4 + (std::ranges::upper_bound(kFirstOpsets, opset) - kFirstOpsets.begin());
}

Writer::Writer(int64_t opset) {
  model_.set_ir_version(IrVersion(opset));
  model_.set_producer_name("netparity");
  model_.add_opset_import()->set_version(opset);
  model_.mutable_graph()->set_name("main");
}

void Writer::RaiseOpset(int64_t opset) {
  if (opset <= model_.opset_import(0).version()) return;
  model_.mutable_opset_import(0)->set_version(opset);
  model_.set_ir_version(IrVersion(opset));
}

void Writer::ShareOperatorsWith(const wire::ModelProto& other, bool with_functions) {
  *model_.mutable_opset_import() = other.opset_import();
  if (!with_functions) return;
  *model_.mutable_functions() = other.functions();
  if (!other.functions().empty())
    model_.set_ir_version(std::max(model_.ir_version(), other.ir_version()));
}

void Writer::AddInput(const std::string& name, const TensorType& type) {
  Declare(*model_.mutable_graph()->add_input(), name, type);
}

void Writer::AddOutput(const std::string& name, const TensorType& type) {
  Declare(*model_.mutable_graph()->add_output(), name, type);
}

void Writer::ShortenNames() {
  wire::GraphProto& graph = *model_.mutable_graph();
  for (auto* values : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()}) {
    for (wire::ValueInfoProto& value : *values) value.set_name(ShortName(value.name()));
  }
  for (wire::NodeProto& node : *graph.mutable_node()) {
    for (auto* names : {node.mutable_input(), node.mutable_output()})
      std::ranges::transform(*names, names->begin(), ShortName);
  }
  for (auto& [name, value] : initializers_) name = ShortName(name);
}

void Writer::Save(const std::filesystem::path& path) && {
  constexpr size_t kMostInlineBytes = size_t{7} << 28;
  constexpr size_t kLeastExternalBytes = 1024;
  size_t total = 0;
  for (const auto& [name, value] : initializers_) total += value.byte_size();
  const std::filesystem::path data_path = path.string() + ".data";
  std::string data;
  for (auto& [name, value] : initializers_) {
    wire::TensorProto& proto = *model_.mutable_graph()->add_initializer();
    proto.set_name(name);
    proto.set_data_type(ToElementType(value.dtype()));
    proto.mutable_dims()->Assign(value.shape().begin(), value.shape().end());
    const std::string bytes = RawData(value);
    if (total <= kMostInlineBytes || bytes.size() < kLeastExternalBytes) {
      proto.set_raw_data(bytes);
    } else {
      proto.set_data_location(wire::TensorProto::EXTERNAL);
      for (const auto& [key, text] : {std::pair("location", data_path.filename().string()),
                                      std::pair("offset", std::to_string(data.size())),
                                      std::pair("length", std::to_string(bytes.size()))}) {
        wire::StringStringEntryProto& entry = *proto.add_external_data();
        entry.set_key(key);
        entry.set_value(text);
      }
      data += bytes;
    }
    value = Tensor();
  }
  if (!data.empty()) WriteFile(data_path, data);
  WriteFile(path, model_.SerializeAsString());
}

}  // namespace netparity::onnx
