// A model made ready to run: rewritten, its kernels created, its weights packed and its memory
// laid out.
//
//   const auto plan = Compile(graph, {.rewrite = {.backend = "onednn"}});
//   const NamedTensors outputs = Context(plan).Run(inputs);
//
// A plan is immutable, and any number of contexts may share it.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rewrite/pipeline.h"
#include "runtime/memory_plan.h"
#include "runtime/schedule.h"

namespace netparity {

struct CompileOptions {
  RewriteOptions rewrite;
  // If not, arithmetic that would run on the reference is an error. Moving data is none.
  bool allow_fallback = true;
  // Whether the inputs outlast a run, so that a context can run again without being fed.
  bool keeps_inputs = false;
  // An input of at least so many bytes is read where its caller has it. Kernels are bound to
  // addresses, and for a small input binding them anew costs more than a copy.
  std::optional<size_t> least_lent_bytes;
  // These are lent whatever their size, and are never scanned for NaN, so that a run reads only the
  // part of them that it needs.
  std::set<std::string> finite_inputs;
  KernelOptions kernels;
  // By default the calling thread's OpenMP setting.
  std::optional<int> threads;
  // If so, the plan keeps neither the passes' decisions nor its graph's weights, which only checks
  // and reports read.
  bool only_runs = false;
};

// A node that runs on the reference although another backend was asked for.
struct Fallback {
  const Node* node;
  std::string reason;
};

struct Plan {
  std::string backend;
  // What it was rewritten with.
  RewriteOptions rewrite;
  Arithmetic arithmetic = Arithmetic::kF32;
  // As it runs.
  Graph graph;
  std::vector<Decision> decisions;
  std::vector<Fallback> fallbacks;
  Schedule schedule;
  // The steps before this one give every output that depends on no late input. What they leave for
  // the rest outlasts those, so the rest can run again.
  size_t first_late_step = 0;
  MemoryPlan memory;
  // Of the buffers inside joins.
  MemoryPlan inner_memory;
  size_t scratch_bytes = 0;
  // Kernels are made for one number of threads.
  int threads = 1;
};

// Leaves `graph` as it is. With the default options it runs as it is placed.
std::shared_ptr<const Plan> Compile(const Graph& graph, const CompileOptions& options = {});
// Spares a copy.
std::shared_ptr<const Plan> Compile(Graph&& graph, const CompileOptions& options = {});

// How much of a plan runs where it was meant to. Copies between backends do not count.
struct Coverage {
  size_t nodes = 0;
  size_t nodes_on_backend = 0;
  double flops = 0;
  double flops_on_backend = 0;
  size_t reorders = 0;

  double flop_share() const { return flops > 0 ? flops_on_backend / flops : 1; }
};

Coverage MeasureCoverage(const Plan& plan);

// How many of its kernels round to bfloat16.
size_t RoundedStepCount(const Plan& plan);

}  // namespace netparity
