// Shows that rewriting and planning take time in proportion to a graph's size.

#include <benchmark/benchmark.h>

#include "graph/builder.h"
#include "runtime/plan.h"

namespace netparity {
namespace {

// Residual blocks of four nodes, which all share their parameters.
Graph Chain(int64_t nodes) {
  Graph graph;
  Builder b(graph);
  Value x = graph.AddInput("x", {DType::kF32, {1, 8, 4, 4}});
  const Value weights = b.Filled({DType::kF32, {8, 8, 1, 1}}, 0.1);
  const Value ones = b.Filled({DType::kF32, {8}}, 1);
  for (int64_t block = 0; block < nodes / 4; ++block) {
    x = b.Apply(
        UnaryKind::kRelu,
        b.Add(x, b.Emit(BatchNorm{}, {b.Emit(Conv{}, {x, weights}), ones, ones, ones, ones})));
  }
  graph.AddOutput("y", x);
  return graph;
}

void RewriteAndPlan(benchmark::State& state) {
  const Graph graph = Chain(state.range(0));
  while (state.KeepRunning())
    benchmark::DoNotOptimize(Compile(graph, {.rewrite = {.backend = "onednn"}}));
}
BENCHMARK(RewriteAndPlan)
    ->Arg(1000)
    ->Arg(10000)
    ->Arg(100000)
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();

}  // namespace
}  // namespace netparity

BENCHMARK_MAIN();
