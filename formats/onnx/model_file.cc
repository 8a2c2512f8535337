#include "formats/onnx/model_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <queue>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "graph/error.h"
#include "graph/support/limits.h"
#include "graph/support/unique_names.h"

namespace netparity::onnx {

ModelFile::ModelFile(const std::filesystem::path& path)
    : folder_(path.parent_path()), file_(std::make_shared<const OpenFile>(path)) {
  RequireRoom(static_cast<double>(file_->size()), "reading it");
  std::optional<Skeleton> skeleton = ReadSkeleton(*file_);
  Require(skeleton && proto_.ParseFromString(skeleton->bytes) && proto_.has_graph(),
          "this is not an ONNX model, or it is damaged or cut short");
  raw_data_ = std::move(skeleton.value().raw_data);
  if (!graph().sparse_initializer().empty())
    FailUnsupported("sparse initializers are not supported");
  for (const wire::TensorProto& tensor : graph().initializer()) {
    Require(initializers_.emplace(tensor.name(), &tensor).second, "two initializers are named {}",
            tensor.name());
  }
}

int64_t ModelFile::Opset() const {
  // The standard domain has two names, and the highest version given for it counts.
  std::optional<int64_t> opset;
  for (const wire::OperatorSetIdProto& entry : proto_.opset_import()) {
    if (IsStandardDomain(entry.domain())) opset = std::max(opset, std::optional(entry.version()));
  }
  Require(opset.has_value(), "the model names no opset; it may be cut short");
  if (*opset < kOldestOpset || *opset > kNewestOpset) {
    FailUnsupported(
        "opset {} is not supported, only {} to {}; onnx.version_converter can convert the model",
        *opset, kOldestOpset, kNewestOpset);
  }
  return *opset;
}

std::vector<std::string> ModelFile::NodeNames() const {
  UniqueNames unique;
  std::vector<std::string> names;
  for (const wire::NodeProto& node : graph().node()) {
    const auto first = std::ranges::find_if_not(node.output(), &std::string::empty);
    names.push_back(
        unique.Claim(node.name().empty() && first != node.output().end() ? *first : node.name()));
  }
  return names;
}

std::vector<int> ModelFile::NodeOrder() const {
  const auto& nodes = graph().node();
  std::unordered_map<std::string, int> writers;
  for (int index = 0; index < nodes.size(); ++index) {
    for (const std::string& output : nodes[index].output()) {
      const bool is_new = output.empty() || (writers.emplace(output, index).second &&
                                             !initializers_.contains(output));
      Require(is_new, "{} is defined twice", output);
    }
  }
  std::vector<std::vector<int>> readers(nodes.size());
  std::vector<int> waits(nodes.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int index = 0; index < nodes.size(); ++index) {
    for (const std::string& input : nodes[index].input()) {
      if (!writers.contains(input)) continue;
      readers[writers[input]].push_back(index);
      ++waits[index];
    }
    if (waits[index] == 0) ready.push(index);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const int reader : readers[order.back()]) {
      if (--waits[reader] == 0) ready.push(reader);
    }
  }
  const auto stuck = std::ranges::find_if(waits, [](int count) { return count > 0; });
  if (stuck != waits.end())
    Fail("the graph has a cycle, at or before its {} node", nodes[stuck - waits.begin()].op_type());
  return order;
}

void ModelFile::ReadTensors(Weights weights) {
  const auto keep = [&](wire::TensorProto& proto, const auto& read) {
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
  };
  Files files;
  wire::GraphProto& main = *proto_.mutable_graph();
  std::unordered_set<std::string_view> used;
  for (const wire::NodeProto& node : main.node())
    used.insert(node.input().begin(), node.input().end());
  for (const wire::ValueInfoProto& output : main.output()) used.insert(output.name());
  for (int index = 0; index < main.initializer_size(); ++index) {
    wire::TensorProto& proto = *main.mutable_initializer(index);
    if (used.contains(proto.name())) {
      keep(proto, [&] { return ReadInitializer(index, weights, files); });
    } else {
      unused_.emplace(&proto, index);
    }
  }
  for (wire::NodeProto& node : *main.mutable_node()) {
    for (wire::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.type() == wire::AttributeProto::TENSOR)
        keep(*attribute.mutable_t(), [&] { return ToTensor(attribute.t(), folder_); });
    }
  }
  if (unused_.empty()) file_.reset();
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
  Tensor values = ReadRawData(proto, *file, offset);
  if (weights == Weights::kHeld || values.byte_size() < kLeastReleasableBytes) return values;
  return Tensor::Releasable(
      values.type(), [proto, file, offset] { return ReadRawData(proto, *file, offset); }, &values);
}

std::optional<Tensor> ModelFile::Initializer(const std::string& name) const {
  const auto found = initializers_.find(name);
  if (found == initializers_.end()) return std::nullopt;
  return WithContext("the initializer " + name, [&] { return ValueOf(*found->second); });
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

bool ModelFile::IsNarrowInitializer(const std::string& name) const {
  return initializers_.contains(name) && IsNarrowFloat(initializers_.at(name)->data_type());
}

bool IsStandardDomain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

}  // namespace netparity::onnx
