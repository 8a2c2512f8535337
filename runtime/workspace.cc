#include "runtime/workspace.h"

#include <algorithm>

#include "formats/caffe2/import.h"
#include "graph/error.h"

namespace netparity {

Net::Net(const Graph& graph, CompileOptions options)
    : source_(graph.Clone()), options_(std::move(options)) {}

Net::Net(caffe2::Net net, CompileOptions options)
    : source_(std::move(net)), options_(std::move(options)) {}

Graph InitNetOf(const Graph& graph) {
  Graph init;
  for (const Node& node : graph.nodes()) {
    if (!node.Is<Constant>()) continue;
    init.AddOutput(node.name(), init.AddConstant(node.name(), node.As<Constant>().value));
  }
  return init;
}

void Workspace::Feed(const std::string& name, const Tensor& value) {
  blobs_.insert_or_assign(name, value.Clone());
}

Tensor Workspace::Fetch(const std::string& name) const {
  Require(Has(name), "the workspace has no blob {}", name);
  return blobs_.at(name);
}

void Workspace::RunNet(Net& net) {
  if (!IsCurrent(net)) {
    net.context_.reset();
    net.baked_.clear();
    const Graph graph =
        std::visit([&](const auto& source) { return Specialize(source, net); }, net.source_);
    // The init net of a model without parameters.
    if (graph.nodes().empty()) return;
    net.context_ = std::make_unique<Context>(Compile(graph, net.options_));
  }
  const Graph& graph = net.plan()->graph;
  NamedTensors inputs = {{std::string(caffe2::kDropoutSeed), Tensor::Of({}, {run_count_++})}};
  for (const Value input : graph.inputs()) {
    if (Has(input.name())) inputs.insert_or_assign(input.name(), Fetch(input.name()));
  }
  const Tensors& results = net.context_->RunInPlace(BindInputs(graph, inputs));
  for (size_t i = 0; i < results.size(); ++i) {
    const auto& [name, value] = graph.outputs()[i];
    const bool is_literal = value.producer().Is<Constant>();
    blobs_.insert_or_assign(
        name, is_literal ? value.producer().As<Constant>().value : results[i].Clone());
    // A blob that a net updates, such as a running mean, is an input from then on.
    if (value.is_constant()) {
      constants_.insert(name);
    } else {
      constants_.erase(name);
    }
  }
}

std::optional<Tensor> Workspace::Find(const std::string& name) const {
  return Has(name) ? std::optional(Fetch(name)) : std::nullopt;
}

bool Workspace::IsCurrent(const Net& net) const {
  const auto fits = [&](Value input) {
    return !Has(input.name()) || Fetch(input.name()).type() == input.type();
  };
  return net.plan() != nullptr && std::ranges::all_of(net.plan()->graph.inputs(), fits) &&
         std::ranges::all_of(net.baked_,
                             [&](const auto& blob) { return Find(blob.first) == blob.second; });
}

Graph Workspace::Specialize(const Graph& graph, Net& net) const {
  Graph result = graph.Clone();
  for (const Node& node : result.nodes()) {
    if (!node.Is<Constant>()) continue;
    const std::optional<Tensor> blob = net.baked_[node.name()] = Find(node.name());
    if (!blob) continue;
    Require(blob->type() == node.output().type(), "the blob {} must be {}, got {}", node.name(),
            node.output().type(), blob->type());
    result.SetConstant(node, *blob);
  }
  return result;
}

Graph Workspace::Specialize(const caffe2::Net& source, Net& net) const {
  caffe2::Blobs blobs;
  for (const std::string& name : caffe2::NeededBlobs(source)) {
    const Tensor blob = WithContext(source.origin(), [&] { return Fetch(name); });
    if (constants_.contains(name)) {
      net.baked_[name] = blobs.constants[name] = blob;
    } else {
      blobs.inputs[name] = blob.type();
      blobs.input_values[name] = blob;
    }
  }
  caffe2::ImportedNet imported = caffe2::ImportForWorkspace(source, blobs);
  for (const std::string& name : imported.specialized_for) net.baked_[name] = Fetch(name);
  return std::move(imported.graph);
}

}  // namespace netparity
