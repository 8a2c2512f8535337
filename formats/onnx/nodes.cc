#include "formats/onnx/nodes.h"

#include <algorithm>
#include <queue>
#include <unordered_map>
#include <unordered_set>

#include "formats/onnx/model_file.h"
#include "graph/error.h"
#include "graph/support/unique_names.h"

namespace netparity::onnx {

bool IsStandardDomain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

int64_t StandardOpset(const google::protobuf::RepeatedPtrField<wire::OperatorSetIdProto>& imports) {
  // The standard domain has two names, and the highest version given for it counts.
  std::optional<int64_t> opset;
  for (const wire::OperatorSetIdProto& entry : imports) {
    if (IsStandardDomain(entry.domain())) opset = std::max(opset, std::optional(entry.version()));
  }
  Require(!imports.empty(), "the model names no opset; it may be cut short");
  const int64_t version = opset.value_or(kNewestOpset);
  if (version < kOldestOpset || version > kNewestOpset) {
    FailUnsupported(
        "opset {} is not supported, only {} to {}; onnx.version_converter can convert the model",
        version, kOldestOpset, kNewestOpset);
  }
  return version;
}

std::string FullType(std::string_view domain, std::string_view type) {
  return IsStandardDomain(domain) ? std::string(type) : fmt::format("{}.{}", domain, type);
}

// NOLINTNEXTLINE(misc-no-recursion): the parsers limit how deep bodies lie.
std::vector<std::string_view> NamesRead(const wire::NodeProto& node) {
  std::vector<std::string_view> names(node.input().begin(), node.input().end());
  for (const wire::AttributeProto& attribute : node.attribute()) {
    if (!attribute.has_g()) continue;
    const wire::GraphProto& body = attribute.g();
    std::unordered_set<std::string_view> known;
    for (const wire::ValueInfoProto& input : body.input()) known.insert(input.name());
    for (const wire::TensorProto& tensor : body.initializer()) known.insert(tensor.name());
    for (const wire::NodeProto& inner : body.node())
      known.insert(inner.output().begin(), inner.output().end());
    const auto add = [&](std::string_view name) {
      if (known.insert(name).second) names.push_back(name);
    };
    for (const wire::NodeProto& inner : body.node()) std::ranges::for_each(NamesRead(inner), add);
    for (const wire::ValueInfoProto& output : body.output()) add(output.name());
  }
  std::erase(names, "");
  return names;
}

std::vector<std::string> NodeNames(const NodeList& nodes) {
  UniqueNames unique;
  std::vector<std::string> names;
  for (const wire::NodeProto& node : nodes) {
    const auto first = std::ranges::find_if_not(node.output(), &std::string::empty);
    names.push_back(
        unique.Claim(node.name().empty() && first != node.output().end() ? *first : node.name()));
  }
  return names;
}

std::vector<int> NodeOrder(const NodeList& nodes) {
  std::unordered_map<std::string_view, int> writers;
  for (int index = 0; index < nodes.size(); ++index) {
    for (const std::string& output : nodes[index].output())
      Require(output.empty() || writers.emplace(output, index).second, "{} is defined twice",
              output);
  }

  std::vector<std::vector<int>> readers(nodes.size());
  std::vector<int> waits(nodes.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int index = 0; index < nodes.size(); ++index) {
    for (const std::string_view input : NamesRead(nodes[index])) {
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

}  // namespace netparity::onnx
