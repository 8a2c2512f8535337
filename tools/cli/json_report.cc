#include <nlohmann/json.hpp>

#include "tools/cli/reports.h"
#include "tools/cli/summary.h"

namespace netparity::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

std::string Dump(const Json& json) {
  // Names need not be UTF-8.
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

Json TensorJson(const std::string& name, const TensorType& type) {
  return {{"name", name}, {"dtype", format_as(type.dtype)}, {"shape", type.shape}};
}

Json JobJson(const Job& job) {
  const Plan& plan = *job.plan;
  const Coverage coverage = MeasureCoverage(plan);
  Json json = {{"schema", kSchema},
               {"model", job.name},
               {"dims", job.dims},
               {"weights", job.live_weights ? "live" : "given"},
               {"seed", job.inputs.seed},
               {"notes", job.model.notes},
               {"backend", plan.backend},
               {"isa", FindBackend(plan.backend).InstructionSet()},
               {"threads", plan.threads},
               {"rewrites", RewriteCounts(plan)},
               {"flops", coverage.flops},
               {"flops_on_backend", coverage.flops_on_backend},
               {"reorders", coverage.reorders},
               {"arena_bytes", plan.memory.arena_bytes},
               {"scratch_bytes", plan.scratch_bytes},
               {"inputs", Json::array()},
               {"fallbacks", Json::array()}};
  for (const Value input : plan.graph.inputs())
    json["inputs"].push_back(TensorJson(input.name(), input.type()));
  for (const auto& [node, reason] : plan.fallbacks) {
    json["fallbacks"].push_back(
        {{"nodes", node->sources()}, {"op", OpSummary(node->op())}, {"reason", reason}});
  }
  return json;
}

Json StepJson(const Step& step) {
  return {{"nodes", step.node->sources()},       {"op", StepOperator(step)},
          {"backend", step.node->backend()},     {"kernel", step.kernel.name},
          {"shape", step.outputs[0].type.shape}, {"flops", StepFlops(step)}};
}

Json OutputJson(const OutputResult& output) {
  Json json = TensorJson(output.name, output.type);
  json["agrees"] = output.comparison.agrees();
  json["max_abs_error"] = output.errors.largest_error();
  json["relative_error"] = output.errors.relative_error();
  json["reference_relative_error"] = output.errors.reference_relative_error();
  json["bound_used"] = output.comparison.usage;
  if (const std::optional<Element>& worst = output.comparison.worst) {
    json["worst"] = {
        {"position", worst->position}, {"got", worst->got}, {"expected", worst->expected}};
  }
  return json;
}

Json CheckedJson(const CheckedJob& check) {
  Json json = JobJson(check.job);
  json["verdict"] = format_as(check.result.verdict);
  json["reasons"] = check.result.reasons;
  json["runs"] = check.result.runs;
  for (const OutputResult& output : check.result.outputs)
    json["outputs"].push_back(OutputJson(output));
  if (const std::optional<Timing>& timing = check.timing) {
    json["median_ms"] = timing->median_ms;
    json["eager_median_ms"] = timing->eager_median_ms;
    json["speedup"] = timing->speedup;
  }
  return json;
}

}  // namespace

std::string CheckJson(const std::vector<CheckedJob>& checks) {
  Json json = CheckedJson(Worst(checks));
  if (checks.size() > 1) {
    for (const CheckedJob& check : checks) json["sizes"].push_back(CheckedJson(check));
  }
  return Dump(json);
}

std::string BenchJson(const CheckedJob& bench, const std::vector<StepTiming>& profile) {
  Json json = CheckedJson(bench);
  for (const auto& [step, median_ms] : profile) {
    json["steps"].emplace_back(StepJson(*step))["median_ms"] = median_ms;
  }
  return Dump(json);
}

std::string InspectJson(const Job& job) {
  Json json = JobJson(job);
  for (const auto& [name, value] : job.plan->graph.outputs()) {
    json["outputs"].push_back(TensorJson(name, value.type()));
  }
  json["steps"] = Json::array();
  for (const Step& step : job.plan->schedule.steps) json["steps"].push_back(StepJson(step));
  return Dump(json);
}

}  // namespace netparity::cli
