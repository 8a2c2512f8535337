// A forward and a backward pass that can be timed, by eager LibTorch or by our pipeline.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "kernels/libtorch/aten.h"
#include "kernels/libtorch/evaluate_op.h"

namespace netparity::bench {

using EagerTensors = std::map<std::string, at::Tensor>;
// From the inputs to the outputs, by name.
using EagerFunction = std::function<EagerTensors(const EagerTensors&)>;

struct Workload {
  // The mathematics, for our pipeline. Eager runners have a function in its place.
  Graph graph;
  NamedTensors inputs;
  // The inputs that need gradients. With none there is no backward pass.
  std::vector<std::string> parameters;

  // It alone gets a gradient.
  const GraphOutput& first_output() const { return graph.outputs()[0]; }
};

class Runner {
 public:
  virtual ~Runner() = default;

  // Both have finished when they return, on any device.
  virtual void Forward() = 0;
  virtual void Backward() = 0;
  // Comes before each Backward, and is not timed. It also clears the parameters' gradients.
  virtual void SetGradient(const Tensor& gradient) = 0;
  // The outputs and, under GradientName(), the parameters' gradients.
  virtual NamedTensors Results() const = 0;
};

struct EagerOptions {
  at::Device device = at::kCPU;
  Precision precision = Precision::kDeclared;
  // Whether Backward may follow one Forward several times.
  bool retains_graph = false;
};
std::unique_ptr<Runner> MakeEagerRunner(const Workload& workload, EagerFunction function,
                                        const EagerOptions& options = {});

// Differentiated, rewritten and compiled for oneDNN. Its inputs stay in its arena, as an eager
// runner's stay in their tensors.
std::unique_ptr<Runner> MakeCompiledRunner(const Workload& workload);

// The graph node by node, as PyTorch's own modules would run it: relu works in place, and in
// training a batch norm updates its running statistics. Its constants too are read from the inputs.
EagerFunction Eagerly(const Graph& graph, bool training);

}  // namespace netparity::bench
