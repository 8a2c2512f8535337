#include "runtime/plan.h"

#include <algorithm>

#include "graph/cost.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate_op.h"

namespace netparity {
namespace {

bool IsWork(const Node& node) { return node.is_computed() && !node.Is<Copy>(); }

std::vector<Fallback> FindFallbacks(const Graph& graph, const Backend& backend) {
  std::vector<Fallback> fallbacks;
  if (backend.name() == kReferenceBackend) return fallbacks;
  for (const Node& node : graph.nodes()) {
    if (!IsWork(node) || node.backend() != kReferenceBackend) continue;
    const Support support = backend.Supports(node);
    fallbacks.push_back({&node, support ? "no pass placed it" : support.reason()});
  }
  return fallbacks;
}

void RefuseArithmetic(std::vector<Fallback> fallbacks) {
  std::erase_if(fallbacks, [](const Fallback& f) { return IsDataMovement(f.node->op()); });
  if (fallbacks.empty()) return;
  FailUnsupported("{} node(s) would compute on the reference; the first is {}: {}",
                  fallbacks.size(), Describe(*fallbacks[0].node), fallbacks[0].reason);
}

MemoryNeeds ListMemoryNeeds(const Schedule& schedule) {
  MemoryNeeds needs;
  for (const Buffer& buffer : schedule.buffers) needs.sizes.push_back(buffer.bytes);
  for (const Step& step : schedule.steps) {
    if (step.kernel.is_view()) continue;
    MemoryNeeds::Step& use = needs.steps.emplace_back();
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const std::optional<Slot>& input = step.inputs[i];
      if (!input || schedule.buffers[input->buffer].constant) continue;
      use.reads.push_back(input->buffer);
      if (i == step.kernel.may_overwrite) use.may_overwrite = input->buffer;
    }
    for (const Slot& output : step.outputs) use.writes.push_back(output.buffer);
  }
  for (const Slot& output : schedule.outputs) needs.results.push_back(output.buffer);
  return needs;
}

}  // namespace

std::shared_ptr<const Plan> Compile(const Graph& graph, const CompileOptions& options) {
  const Backend& backend = FindBackend(options.rewrite.backend);
  Rewritten rewritten = Rewrite(graph, options.rewrite);
  const auto plan = std::make_shared<Plan>();
  plan->backend = backend.name();
  plan->rewrite = options.rewrite;
  plan->threads = ThreadCount();
  plan->graph = std::move(rewritten.graph);
  plan->decisions = std::move(rewritten.decisions);
  plan->fallbacks = FindFallbacks(plan->graph, backend);
  if (!options.allow_fallback) RefuseArithmetic(plan->fallbacks);
  plan->schedule = BuildSchedule(plan->graph, options.override_kernel);
  plan->memory = PlanMemory(ListMemoryNeeds(plan->schedule));
  for (const Step& step : plan->schedule.steps) {
    plan->scratch_bytes = std::max(plan->scratch_bytes, step.kernel.scratch_bytes);
  }
  return plan;
}

Coverage MeasureCoverage(const Plan& plan) {
  Coverage coverage;
  for (const Node& node : plan.graph.nodes()) {
    if (!IsWork(node)) continue;
    ++coverage.nodes;
    coverage.flops += FlopCount(node);
    if (node.backend() != plan.backend) continue;
    ++coverage.nodes_on_backend;
    coverage.flops_on_backend += FlopCount(node);
  }
  coverage.reorders = std::ranges::count_if(plan.schedule.steps, &Step::is_reorder);
  return coverage;
}

}  // namespace netparity
