#include "runtime/plan.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "graph/analysis/cost.h"
#include "graph/analysis/extract.h"
#include "graph/analysis/late_values.h"
#include "graph/error.h"
#include "runtime/memory_needs.h"
#include "runtime/threads.h"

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
                  fallbacks.size(), fmt::join(fallbacks[0].node->sources(), "+"),
                  fallbacks[0].reason);
}

// Gives their number.
size_t PutEarlyStepsFirst(Plan& plan) {
  Schedule& schedule = plan.schedule;
  if (plan.rewrite.late_inputs.empty()) return schedule.steps.size();
  const std::vector<bool> is_late = LateValues(plan.graph, plan.rewrite.late_inputs);
  std::vector<bool> is_needed(schedule.buffers.size());
  for (size_t i = 0; i < schedule.outputs.size(); ++i) {
    if (!is_late[plan.graph.outputs()[i].value.id()]) is_needed[schedule.outputs[i].buffer] = true;
  }
  const auto is_early = [&](const Step& step) {
    return std::ranges::any_of(step.outputs,
                               [&](const Slot& slot) -> bool { return is_needed[slot.buffer]; });
  };
  for (const Step& step : std::views::reverse(schedule.steps)) {
    for (const std::optional<Slot>& input : step.inputs) {
      if (input && is_early(step)) is_needed[input->buffer] = true;
    }
  }
  return std::ranges::stable_partition(schedule.steps, is_early).begin() - schedule.steps.begin();
}

void ListKeptBuffers(const Plan& plan, bool keeps_inputs, std::vector<size_t>& kept) {
  const Schedule& schedule = plan.schedule;
  for (size_t i = 0; keeps_inputs && i < schedule.inputs.size(); ++i)
    kept.push_back(schedule.inputs[i].buffer);
  std::vector<bool> is_late(schedule.buffers.size());
  for (const Step& step : std::span(schedule.steps).subspan(plan.first_late_step)) {
    if (step.kernel.is_view()) continue;
    for (const std::optional<Slot>& input : step.inputs) {
      if (input && !is_late[input->buffer]) kept.push_back(input->buffer);
    }
    for (const Slot& output : step.outputs) is_late[output.buffer] = true;
  }
}

void LendInputs(const CompileOptions& options, Plan& plan) {
  for (size_t i = 0; const Slot& input : plan.schedule.inputs) {
    const bool is_finite = options.finite_inputs.contains(plan.graph.inputs()[i++].name());
    if (is_finite || input.type.byte_size() >= options.least_lent_bytes.value_or(SIZE_MAX))
      plan.schedule.buffers[input.buffer] = {.is_lent = true, .is_finite = is_finite};
  }
}

void JoinSteps(const Backend& backend, Schedule& schedule) {
  const std::vector<Step>& steps = schedule.steps;
  std::vector<size_t> last_reads(schedule.buffers.size());
  for (size_t index = 0; index < steps.size(); ++index) {
    for (const std::optional<Slot>& input : steps[index].inputs) {
      if (input && !steps[index].kernel.is_view()) last_reads[input->buffer] = index;
    }
  }
  for (const Slot& output : schedule.outputs) last_reads[output.buffer] = steps.size();
  schedule.joins = backend.Joins(steps, last_reads);
  for (const Join& join : schedule.joins) {
    for (const Step& step : std::span(steps).subspan(join.first, join.end - join.first)) {
      if (step.kernel.is_view()) continue;
      for (const Slot& output : step.outputs) schedule.buffers[output.buffer].is_inner = true;
    }
    for (const Slot& output : join.whole.outputs) schedule.buffers[output.buffer].is_inner = false;
  }
}

// Most nodes are weights and their recipes, and a session holds a plan for each of many shapes. The
// steps have what they need of those, so one node that has no values stands for all of a type.
void ShedWeights(Plan& plan) {
  Graph& graph = plan.graph;
  Tensors& kept = plan.schedule.constants;
  for (const Node& node : graph.nodes()) {
    // The store shares what was made of one only for as long as it lives.
    if (node.Is<Constant>() && node.output().type().byte_size() > kMostBytesByContents)
      kept.push_back(node.As<Constant>().value);
  }
  kept.shrink_to_fit();
  absl::flat_hash_map<std::pair<DType, Shape>, Value> stand_ins;
  const auto stand_in = [&](const TensorType& type) {
    const std::pair key(type.dtype, type.shape);
    if (const auto found = stand_ins.find(key); found != stand_ins.end()) return found->second;
    const Constant none = {Tensor::Releasable(
        type, []() -> Tensor { FailInternal("a session's graph holds no weights"); })};
    const Value value = graph.Add(none, {}, {.before = &graph.nodes().front()}).output();
    return stand_ins.emplace(key, value).first->second;
  };
  for (const Node* node : ComputedNodes(graph)) {
    for (size_t i = 0; i < node->inputs().size(); ++i) {
      const Value old = node->input(i);
      if (!old.is_constant()) continue;
      graph.SetInput(*node, i, stand_in(old.type()));
      graph.RemoveIfUnused(old.producer());
    }
  }
}

std::shared_ptr<const Plan> MakePlan(Rewritten rewritten, const CompileOptions& options) {
  const Backend& backend = FindBackend(options.rewrite.backend);
  const auto plan = std::make_shared<Plan>();
  plan->backend = backend.name();
  plan->rewrite = options.rewrite;
  plan->arithmetic = options.kernels.arithmetic;
  plan->threads = GrantedThreadCount(options.threads);
  plan->graph = std::move(rewritten.graph);
  if (!options.only_runs) plan->decisions = std::move(rewritten.decisions);
  plan->fallbacks = FindFallbacks(plan->graph, backend);
  if (!options.allow_fallback) RefuseArithmetic(plan->fallbacks);
  OnThreads(plan->threads, [&] { plan->schedule = BuildSchedule(plan->graph, options.kernels); });
  plan->first_late_step = PutEarlyStepsFirst(*plan);
  LendInputs(options, *plan);
  if (plan->rewrite.late_inputs.empty())
    OnThreads(plan->threads, [&] { JoinSteps(backend, plan->schedule); });
  MemoryNeeds needs = ListMemoryNeeds(plan->schedule);
  ListKeptBuffers(*plan, options.keeps_inputs, needs.results);
  plan->memory = PlanMemory(needs);
  plan->inner_memory = PlanMemory(ListInnerMemoryNeeds(plan->schedule));
  for (const Join& join : plan->schedule.joins)
    plan->scratch_bytes = std::max(plan->scratch_bytes, join.whole.kernel.scratch_bytes);
  for (const Step& step : plan->schedule.steps) {
    plan->scratch_bytes = std::max(plan->scratch_bytes, step.kernel.scratch_bytes);
  }
  if (options.only_runs) ShedWeights(*plan);
  return plan;
}

}  // namespace

std::shared_ptr<const Plan> Compile(const Graph& graph, const CompileOptions& options) {
  return MakePlan(Rewrite(graph, options.rewrite), options);
}

std::shared_ptr<const Plan> Compile(Graph&& graph, const CompileOptions& options) {
  return MakePlan(Rewrite(std::move(graph), options.rewrite), options);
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

size_t RoundedStepCount(const Plan& plan) {
  return std::ranges::count_if(plan.schedule.steps,
                               [](const Step& step) { return step.kernel.rounds_factors; });
}

}  // namespace netparity
