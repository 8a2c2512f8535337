#include "formats/onnx/model_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "formats/file.h"
#include "formats/onnx/nodes.h"
#include "formats/onnx/text_forms.h"
#include "graph/error.h"
#include "graph/support/limits.h"

namespace netparity::onnx {

ModelFile::ModelFile(const std::filesystem::path& path)
    : folder_(path.parent_path()), file_(std::make_shared<const OpenFile>(path)) {
  RequireRoom(static_cast<double>(file_->size()), "reading it");
  if (IsTextModel(path)) {
    ParseText(ReadFile(path), proto_);
    RequireOperatorCount(graph().node_size());
    raw_data_.resize(graph().initializer_size());
    return;
  }
  std::optional<Skeleton> skeleton = ReadSkeleton(*file_);
  Require(skeleton && proto_.ParseFromString(skeleton->bytes) && proto_.has_graph(),
          "this is not an ONNX model, or it is damaged or cut short");
  raw_data_ = std::move(skeleton.value().raw_data);
}

void ModelFile::Keep(wire::TensorProto& proto, const std::function<Tensor()>& read) {
  try {
    tensors_.emplace(&proto, read());
  } catch (const Error& error) {
    tensors_.emplace(&proto, error);
  }
  // So that the values are held once.
  wire::TensorProto emptied;
  emptied.set_name(proto.name());
  emptied.set_data_type(proto.data_type());
  proto.Swap(&emptied);
}

// NOLINTNEXTLINE(misc-no-recursion): the parsers limit how deep bodies lie.
void ModelFile::ReadAttributes(
    google::protobuf::RepeatedPtrField<wire::AttributeProto>& attributes) {
  const auto keep = [&](wire::TensorProto& proto) {
    Keep(proto, [&] { return ToTensor(proto, folder_); });
  };
  for (wire::AttributeProto& attribute : attributes) {
    if (attribute.type() == wire::AttributeProto::TENSOR) keep(*attribute.mutable_t());
    if (!attribute.has_g()) continue;
    std::ranges::for_each(*attribute.mutable_g()->mutable_initializer(), keep);
    for (wire::NodeProto& node : *attribute.mutable_g()->mutable_node())
      ReadAttributes(*node.mutable_attribute());
  }
}

void ModelFile::ReadTensors(Weights weights) {
  Files files;
  wire::GraphProto& main = *proto_.mutable_graph();
  std::unordered_set<std::string_view> used;
  for (const wire::NodeProto& node : main.node()) {
    for (const std::string_view name : NamesRead(node)) used.insert(name);
  }
  for (const wire::ValueInfoProto& output : main.output()) used.insert(output.name());
  for (int index = 0; index < main.initializer_size(); ++index) {
    wire::TensorProto& proto = *main.mutable_initializer(index);
    if (used.contains(proto.name())) {
      Keep(proto, [&] { return ReadInitializer(index, weights, files); });
    } else {
      unused_.emplace(&proto, index);
    }
  }
  for (wire::NodeProto& node : *main.mutable_node()) ReadAttributes(*node.mutable_attribute());
  for (wire::FunctionProto& function : *proto_.mutable_functions()) {
    ReadAttributes(*function.mutable_attribute_proto());
    for (wire::NodeProto& node : *function.mutable_node())
      ReadAttributes(*node.mutable_attribute());
  }
  if (unused_.empty()) file_.reset();
}

void ModelFile::ReadAhead() const {
  for (const auto& [proto, read] : tensors_) {
    if (const auto* tensor = std::get_if<Tensor>(&read)) tensor->Loaded();
  }
}

Tensor ModelFile::ReadInitializer(int index, Weights weights, Files& files) const {
  const wire::TensorProto& proto = graph().initializer(index);
  const std::optional<Extent>& inside = raw_data_.at(index);
  std::shared_ptr<const OpenFile> file = file_;
  size_t offset = 0;
  if (proto.data_location() == wire::TensorProto::EXTERNAL) {
    // Some exporters write a file for each tensor, more than a process may keep open.
    constexpr size_t kMostOpenFiles = 32;
    const ExternalData data = FindExternalData(proto, folder_);
    if (!files.contains(data.path) && files.size() == kMostOpenFiles)
      return ReadRawData(proto, OpenFile(data.path), data.offset);
    if (!files.contains(data.path))
      files.emplace(data.path, std::make_shared<const OpenFile>(data.path));
    file = files.at(data.path);
    offset = data.offset;
  } else if (inside) {
    const size_t needed = StoredBytes(proto);
    Require(inside->size == needed, "shape [{}] needs {} bytes of data, got {}",
            fmt::join(proto.dims(), ","), needed, inside->size);
    offset = inside->offset;
  } else {
    return ToTensor(proto, folder_);
  }
  return weights == Weights::kHeld ? ReadRawData(proto, *file, offset)
                                   : ReadWhenNeeded(proto, file, offset);
}

Tensor ModelFile::ValueOf(const wire::TensorProto& proto) const {
  if (const auto found = unused_.find(&proto); found != unused_.end()) {
    Files files;
    return ReadInitializer(found->second, Weights::kHeld, files);
  }
  const std::variant<Tensor, Error>& read = tensors_.at(&proto);
  if (const auto* error = std::get_if<Error>(&read)) throw Error(*error);
  return std::get<Tensor>(read);
}

}  // namespace netparity::onnx
