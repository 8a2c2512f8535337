#include "formats/onnx/model_file.h"

#include <fcntl.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <queue>
#include <unordered_map>

#include "formats/field_count.h"
#include "graph/error.h"
#include "graph/support/limits.h"
#include "graph/support/unique_names.h"

namespace netparity::onnx {

namespace {

size_t CountNodes(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  Require(file >= 0, "the file cannot be opened");
  // Unlike an istream's adapter, this seeks past the weights and does not read them.
  google::protobuf::io::FileInputStream bytes(file);
  bytes.SetCloseOnDelete(true);
  google::protobuf::io::CodedInputStream model(&bytes);
  constexpr std::array<int, 2> kNodes = {wire::ModelProto::kGraphFieldNumber,
                                         wire::GraphProto::kNodeFieldNumber};
  return CountFields(model, kNodes, kMostOperators);
}

}  // namespace

ModelFile::ModelFile(const std::filesystem::path& path) : folder_(path.parent_path()) {
  std::ifstream stream(path, std::ios::binary);
  Require(stream.is_open(), "the file cannot be opened");
  std::error_code not_regular;
  const uintmax_t size = std::filesystem::file_size(path, not_regular);
  if (!not_regular) RequireRoom(static_cast<double>(size), "reading it");
  RequireOperatorCount(CountNodes(path));
  Require(proto_.ParseFromIstream(&stream) && proto_.has_graph(),
          "this is not an ONNX model, or it is damaged or cut short");
  if (!graph().sparse_initializer().empty())
    FailUnsupported("sparse initializers are not supported");
  for (wire::TensorProto& tensor : *proto_.mutable_graph()->mutable_initializer()) {
    Require(initializers_.emplace(tensor.name(), Entry{&tensor}).second,
            "two initializers are named {}", tensor.name());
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

std::optional<Tensor> ModelFile::Initializer(const std::string& name) {
  const auto found = initializers_.find(name);
  if (found == initializers_.end()) return std::nullopt;
  Entry& entry = found->second;
  if (!entry.value) {
    entry.value =
        WithContext("the initializer " + name, [&] { return ToTensor(*entry.proto, folder_); });
    wire::TensorProto emptied;
    emptied.set_name(name);
    emptied.set_data_type(entry.proto->data_type());
    entry.proto->Swap(&emptied);
  }
  return entry.value;
}

bool ModelFile::IsNarrowInitializer(const std::string& name) const {
  return initializers_.contains(name) && IsNarrowFloat(initializers_.at(name).proto->data_type());
}

bool IsStandardDomain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

}  // namespace netparity::onnx
