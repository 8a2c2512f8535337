#include "check/generator/onnx/draft.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include "formats/file.h"
#include "formats/onnx/export/writer.h"
#include "formats/onnx/text_forms.h"

namespace netparity::onnx_generator {
namespace {

namespace wire = ::onnx;

std::string Declared(const Port& port) {
  const std::string type = TypeName(port.type.dtype);
  return port.extents.empty()
             ? fmt::format("{} {}", type, port.name)
             : fmt::format("{}[{}] {}", type, fmt::join(port.extents, ","), port.name);
}

void Store(const Tensor& value, wire::TensorProto& proto) {
  proto.set_data_type(TypeNumber(value.dtype()));
  proto.mutable_dims()->Assign(value.shape().begin(), value.shape().end());
  proto.set_raw_data(onnx::RawData(value));
}

}  // namespace

std::string Draft::NewName(std::string_view stem) {
  return fmt::format("{}_{}", absl::AsciiStrToLower(stem), names_taken++);
}

void Draft::Save(const std::filesystem::path& path) const {
  std::vector<std::string> ins;
  std::ranges::transform(inputs, std::back_inserter(ins), Declared);
  std::vector<std::string> outs = output_names;
  for (std::string& name : outs) name = known.contains(name) ? Declared(known.at(name)) : name;
  std::string constant_nodes;
  bool wants_override = style == Constants::kOneOverridable && constants.size() > 1;
  for (const auto& [name, value] : constants) {
    if (style == Constants::kNodes) constant_nodes += name + " = Constant()\n";
    if (!wants_override || value.dtype() != DType::kF32 || !name.starts_with("w_")) continue;
    wants_override = false;
    Port port = {name, value.type()};
    for (const int64_t extent : value.shape()) port.extents.push_back(std::to_string(extent));
    ins.push_back(Declared(port));
  }
  constexpr int64_t kFirstWithFunctions = 8;
  wire::ModelProto model;
  onnx::ParseText(
      fmt::format("<ir_version: {}, opset_import: [\"\": {}{}]> main ({}) => ({}) {{\n{}{}}}\n{}",
                  std::max(onnx::IrVersion(opset), functions.empty() ? 0 : kFirstWithFunctions),
                  opset, functions.empty() ? "" : ", \"local\": 1", fmt::join(ins, ", "),
                  fmt::join(outs, ", "), constant_nodes, nodes, functions),
      model);
  wire::GraphProto& graph = *model.mutable_graph();
  int index = 0;
  for (const auto& [name, value] : constants) {
    if (style == Constants::kNodes) {
      wire::AttributeProto& attribute = *graph.mutable_node(index++)->add_attribute();
      attribute.set_name("value");
      attribute.set_type(wire::AttributeProto::TENSOR);
      Store(value, *attribute.mutable_t());
    } else {
      wire::TensorProto& initializer = *graph.add_initializer();
      initializer.set_name(name);
      Store(value, initializer);
    }
  }
  WriteFile(path, model.SerializeAsString());
}

std::string TypeName(DType dtype) {
  return absl::AsciiStrToLower(wire::TensorProto::DataType_Name(TypeNumber(dtype)));
}

int TypeNumber(DType dtype) { return onnx::ToElementType(dtype); }

}  // namespace netparity::onnx_generator
