#include "tools/cli/reports/summary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "graph/analysis/cost.h"
#include "graph/error.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

std::string Tally(const std::map<std::string, int>& counts) {
  std::vector<std::string> entries;
  entries.reserve(counts.size());
  for (const auto& [name, count] : counts) entries.push_back(fmt::format("{} x {}", count, name));
  return entries.empty() ? "nothing" : fmt::format("{}", fmt::join(entries, ", "));
}

// As when every layer computes the same mask, and one node is left of them all.
bool AreTwins(const std::vector<std::string>& operators) {
  return operators.size() > kMostAlike &&
         std::ranges::count(operators, operators[0]) == std::ssize(operators);
}

// Groups the plan's nodes by the operators of the model that each one stands for.
std::map<std::string, int> FusionCounts(const Job& job) {
  std::map<std::string, std::string> kinds;
  for (const Node& node : job.model.graph.nodes()) {
    if (!node.is_computed() || IsDataMovement(node.op())) continue;
    std::string kind = OperatorText(job.model, node);
    if (node.Is<Unary>() || node.Is<Binary>()) kind.erase(0, kind.find(':') + 1);
    kinds.emplace(node.sources().back(), kind);
  }
  std::map<std::string, int> counts;
  for (const Node& node : job.plan->graph.nodes()) {
    if (!node.is_computed() || node.Is<Copy>()) continue;
    std::vector<std::string> parts;
    for (const std::string& source : node.sources()) {
      if (kinds.contains(source)) parts.push_back(kinds.at(source));
    }
    if (parts.size() > 1 && !AreTwins(parts)) ++counts[SourceNames(parts)];
  }
  return counts;
}

std::string Bf16Text(const Plan& plan) {
  double flops = 0;
  bool is_emulated = false;
  for (const Step& step : plan.schedule.steps) {
    if (step.kernel.rounds_factors) flops += StepFlops(step);
    is_emulated |= step.kernel.emulates_bf16;
  }
  return fmt::format("in {}, with {:.0f}% of the arithmetic{}",
                     Counted(RoundedStepCount(plan), "kernel"),
                     100 * flops / std::max(1.0, MeasureCoverage(plan).flops),
                     is_emulated ? "; emulated, and so slower than f32" : "");
}

std::string OriginText(const Job& job, const std::string& input) {
  const bool has_example = job.sources && job.sources->examples.Has(input);
  return has_example ? "an example" : fmt::format("generated from seed {}", job.inputs.seed);
}

void AddFallbacks(const Job& job, Fields& fields) {
  std::map<std::pair<std::string, std::string>, std::vector<const Node*>> groups;
  for (const auto& [node, reason] : job.plan->fallbacks)
    groups[{OperatorText(job.model, *node), reason}].push_back(node);
  if (groups.empty()) fields.emplace_back("fell back", "nothing");
  std::string_view label = "fell back";
  for (const auto& [kind, nodes] : groups) {
    fields.emplace_back(std::exchange(label, ""),
                        fmt::format("{} x {} ({}{}): {}", nodes.size(), kind.first,
                                    SourceNames(nodes[0]->sources()),
                                    nodes.size() > 1 ? ", ..." : "", kind.second));
  }
}

}  // namespace

std::string WithoutDigits(std::string name) {
  std::erase_if(name, [](char c) { return '0' <= c && c <= '9'; });
  return name;
}

void AddFirstOfAlike(const std::string& label, const Fields& by_name, Fields& fields) {
  std::map<std::string, size_t> alike;
  for (const auto& [name, text] : by_name) ++alike[WithoutDigits(name)];
  for (const auto& [name, text] : by_name) {
    size_t& count = alike[WithoutDigits(name)];
    if (count > kMostAlike) {
      fields.emplace_back(label, fmt::format("{}; --json lists {} more like it", text,
                                             std::exchange(count, 0) - 1));
    } else if (count > 0) {
      fields.emplace_back(label, text);
    }
  }
}

std::string SourceNames(const std::vector<std::string>& sources) {
  return fmt::format("{}", fmt::join(sources, "+"));
}

std::vector<std::string> OperatorsOf(const Model& model, const std::vector<std::string>& nodes) {
  std::vector<std::string> operators;
  for (const std::string& node : nodes) {
    const auto found = model.operator_types->find(node);
    if (found != model.operator_types->end()) operators.push_back(found->second);
  }
  return operators;
}

std::string OperatorText(const Model& model, const Node& node) {
  const std::vector<std::string> spelled = OperatorsOf(model, node.sources());
  if (spelled.empty() || node.Is<Copy>()) return OpSummary(node.op());
  return AreTwins(spelled) ? spelled[0] : SourceNames(spelled);
}

std::string StepOperator(const Job& job, const Step& step) {
  return step.is_reorder ? "reorder" : OperatorText(job.compiled(), *step.node);
}

bool IsJoinedToPrevious(const Plan& plan, const Step& step) {
  const size_t index = &step - plan.schedule.steps.data();
  const auto join = std::ranges::upper_bound(plan.schedule.joins, index, {}, &Join::end);
  return join != plan.schedule.joins.end() && join->first < index;
}

std::string KernelText(const Plan& plan, const Step& step) {
  return (IsJoinedToPrevious(plan, step) ? "+" : "") + step.kernel.name;
}

double StepFlops(const Step& step) { return step.is_reorder ? 0 : FlopCount(*step.node); }

Fields SummaryFields(const Job& job) {
  Fields fields;
  const Graph& graph = job.model.graph;
  fields.emplace_back(
      "model",
      fmt::format("{}: {}, {}, {} weights", job.name,
                  Counted(std::ranges::count_if(graph.nodes(), &Node::is_computed), "node"),
                  WithUnit(FlopCount(graph), "FLOP"), job.request.live_weights ? "live" : "given"));
  Fields inputs;
  for (const Value input : graph.inputs()) {
    const std::string& name = input.name();
    // What a path depends on is held fixed like a given input, though it may have been drawn.
    const bool is_on_path =
        job.path.inputs.contains(name) || job.candidate_path.inputs.contains(name);
    const bool given = (is_on_path ? job.model.inputs : job.inputs.given).contains(name);
    inputs.emplace_back(
        name, fmt::format("{} {}, {}", name,
                          TensorType{OuterType(graph, name, input.dtype()), input.shape()},
                          given ? "given" : OriginText(job, name)));
  }
  AddFirstOfAlike("input", inputs, fields);
  for (const std::string& note : job.model.notes) fields.emplace_back("note", note);
  const bool is_export = job.request.exported_from() != nullptr;
  const std::string candidate_name = job.request.candidate_name().value_or("");
  if (job.candidate) {
    fields.emplace_back(
        "candidate",
        fmt::format("{}: {}", candidate_name,
                    Counted(std::ranges::count_if(job.candidate->graph.nodes(), &Node::is_computed),
                            "node")));
  } else if (job.request.candidate_name()) {
    fields.emplace_back(is_export ? "module" : "candidate", candidate_name);
  }
  if (!job.plan || is_export) return fields;
  const Plan& plan = *job.plan;
  fields.emplace_back("backend", fmt::format("{} ({}, {})", plan.backend,
                                             FindBackend(plan.backend).InstructionSet(),
                                             Counted(plan.threads, "thread")));
  if (job.candidate) return fields;
  if (plan.arithmetic == Arithmetic::kBf16) fields.emplace_back("bf16", Bf16Text(plan));
  fields.emplace_back("fused", Tally(FusionCounts(job)));
  const Coverage coverage = MeasureCoverage(plan);
  // Rounded down, so that 100% means all of it.
  fields.emplace_back(
      "placed",
      fmt::format("{} of {}, {:g}% of the arithmetic; {}; arena {}", coverage.nodes_on_backend,
                  Counted(coverage.nodes, "node"), std::floor(coverage.flop_share() * 1000) / 10,
                  Counted(coverage.reorders, "reorder"),
                  WithUnit(static_cast<double>(plan.memory.arena_bytes), "B")));
  AddFallbacks(job, fields);
  return fields;
}

void PrintFields(const Fields& fields) {
  for (const auto& [label, value] : fields) PrintField(label, value);
}

void PrintSummary(const Job& job) { PrintFields(SummaryFields(job)); }

std::string TimingText(const Timing& timing) {
  return fmt::format("{:.3g} ms, {:.2f} times as fast as eager LibTorch ({:.3g} ms)",
                     timing.median_ms, timing.speedup, timing.eager_median_ms);
}

}  // namespace netparity::cli
