// Named blobs, and nets that read and write them, as in Caffe2.
//
//   Workspace workspace;
//   workspace.RunNet(Net(caffe2::Net::Read("init_net.pb")));
//   Net predict(caffe2::Net::Read("predict_net.pb"), {.rewrite = {.backend = "onednn"}});
//   workspace.Feed("data", image);
//   workspace.RunNet(predict);
//   const Tensor scores = workspace.Fetch("prob");
#pragma once

#include <memory>
#include <set>
#include <string>
#include <variant>

#include "formats/caffe2/net.h"
#include "runtime/context.h"

namespace netparity {

// A graph or a Caffe2 net, with how to compile it. It is compiled at its first run, and again when
// a constant that it reads, or the shape of an input, has changed.
class Net {
 public:
  explicit Net(const Graph& graph, CompileOptions options = {});
  explicit Net(caffe2::Net net, CompileOptions options = {});

  // Null before the first run.
  const Plan* plan() const { return context_ ? &context_->plan() : nullptr; }

 private:
  friend class Workspace;

  std::variant<Graph, caffe2::Net> source_;
  CompileOptions options_;
  std::unique_ptr<Context> context_;
  // The blobs whose values the plan holds. None stands for a blob that was absent.
  std::map<std::string, std::optional<Tensor>> baked_;
};

// A graph that stores the constants of `graph`, each under its name, as a Caffe2 init net does.
Graph InitNetOf(const Graph& graph);

class Workspace {
 public:
  // Keeps a copy of the tensor.
  void Feed(const std::string& name, const Tensor& value);
  Tensor Fetch(const std::string& name) const;
  bool Has(const std::string& name) const { return blobs_.contains(name); }

  // Stores the net's outputs, or nothing if it fails.
  //
  // A graph reads its inputs from the blobs, and a blob replaces its constant of the same name.
  // A Caffe2 net takes as constants the blobs that an init net made, also if they were fed since.
  void RunNet(Net& net);
  void RunNet(Net&& net) { RunNet(net); }

 private:
  std::optional<Tensor> Find(const std::string& name) const;
  bool IsCurrent(const Net& net) const;
  Graph Specialize(const Graph& graph, Net& net) const;
  Graph Specialize(const caffe2::Net& source, Net& net) const;

  NamedTensors blobs_;
  std::set<std::string> constants_;
  // Seeds dropout, unless a seed is fed.
  int64_t run_count_ = 0;
};

}  // namespace netparity
