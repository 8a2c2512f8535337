// One definition gives an operator's forward and backward tests, on both backends.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "benchmarks/operators/configs.h"
#include "graph/graph.h"

namespace netparity::bench {

// What a definition builds for one configuration. Every input is uniform in [0, 1).
struct OperatorCase {
  Graph graph;
  std::vector<std::string> differentiable;
  bool training = false;

  Value Input(const std::string& name, Shape shape) {
    return graph.AddInput(name, {DType::kF32, std::move(shape)});
  }
  // One that backward tests ask the gradient of.
  Value Marked(const std::string& name, Shape shape) {
    return Input(differentiable.emplace_back(name), std::move(shape));
  }
  void Compute(Op op, Values operands) {
    graph.AddOutput("output", graph.Add(std::move(op), std::move(operands)).output());
  }
};

struct Definition {
  std::string name;
  Configs configs;
  void (*build)(const Config& config, OperatorCase& into);
};

// One forward or backward test.
struct OperatorTest {
  const Definition* definition;
  const Config* config;
  std::string name;
  // Empty for a forward test.
  std::vector<std::string> wanted;
};

// A definition registers by being linked.
bool RegisterOperator(Definition definition);

// For each configuration: forward, then backward to all marked inputs, then to each.
std::vector<OperatorTest> AllOperatorTests();

// Crosses the configurations with the CPU and with CUDA.
Configs OnEachDevice(const Configs& configs);

}  // namespace netparity::bench
