#include <nlohmann/json.hpp>

#include "graph/error.h"
#include "rewrite/rewrite_counts.h"
#include "runtime/tuning/tuning_file.h"
#include "tools/cli/reports/environment.h"
#include "tools/cli/reports/reports.h"
#include "tools/cli/reports/summary.h"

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

Json StepJson(const Job& job, const Step& step) {
  return {{"nodes", step.node->sources()},
          {"op", step.is_reorder ? "reorder" : OpSummary(step.node->op())},
          {"operators", OperatorsOf(job.compiled(), step.node->sources())},
          {"backend", step.node->backend()},
          {"kernel", step.kernel.name},
          {"joined", IsJoinedToPrevious(*job.plan, step)},
          {"shape", step.outputs[0].type.shape},
          {"flops", StepFlops(step)}};
}

void AddPlan(const Job& job, Json& json) {
  const Plan& plan = *job.plan;
  const Coverage coverage = MeasureCoverage(plan);
  json.update({{"backend", plan.backend},
               {"isa", FindBackend(plan.backend).InstructionSet()},
               {"threads", plan.threads},
               {"precision", plan.arithmetic == Arithmetic::kBf16 ? "bf16" : "f32"},
               {"rewrites", RewriteCounts(plan.decisions)},
               {"flops", coverage.flops},
               {"flops_on_backend", coverage.flops_on_backend},
               {"reorders", coverage.reorders},
               {"arena_bytes", plan.memory.arena_bytes},
               {"scratch_bytes", plan.scratch_bytes},
               {"fallbacks", Json::array()},
               {"steps", Json::array()}});
  for (const auto& [node, reason] : plan.fallbacks) {
    json["fallbacks"].push_back({{"nodes", node->sources()},
                                 {"op", OpSummary(node->op())},
                                 {"operators", OperatorsOf(job.compiled(), node->sources())},
                                 {"reason", reason}});
  }
  for (const Step& step : plan.schedule.steps) json["steps"].push_back(StepJson(job, step));
}

Json JobJson(const Job& job) {
  Json json = {{"schema", kSchema},
               {"processor", ProcessorName()},
               {"model", job.name},
               {"dims", job.request.load.import.dims},
               {"weights", job.request.live_weights ? "live" : "given"},
               {"seed", job.inputs.seed},
               {"notes", job.model.notes},
               {"inputs", Json::array()}};
  json["dims"].update(job.sizes);
  for (const auto& [name, version] : Versions()) json["versions"][name] = version;
  if (const std::optional<std::string> name = job.request.candidate_name())
    json["candidate"] = *name;
  for (const Value input : job.model.graph.inputs())
    json["inputs"].push_back(TensorJson(input.name(), input.type()));
  if (job.plan) AddPlan(job, json);
  return json;
}

// JSON has no number for NaN or infinity.
Json Number(double value) {
  return std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value));
}

Json ComparisonJson(const Comparison& comparison) {
  Json json = {{"agrees", comparison.agrees()},
               {"bound_used", comparison.usage},
               {"error", comparison.error},
               {"bound", comparison.bound},
               {"norm", comparison.in_l2 ? "l2" : "max"}};
  if (const std::optional<Element>& worst = comparison.worst) {
    json["worst"] = {{"position", worst->position},
                     {"got", Number(worst->got)},
                     {"expected", Number(worst->expected)}};
  }
  return json;
}

Json SiteJson(const SiteResult& site) {
  Json json = {{"nodes", site.nodes}, {"value", site.value}};
  json.update(ComparisonJson(site.comparison));
  return json;
}

Json OutputJson(const OutputResult& output) {
  Json json = TensorJson(output.name, output.type);
  json.update(ComparisonJson(output.comparison));
  json["max_abs_error"] = output.errors.largest_error();
  json["relative_error"] = output.errors.relative_error();
  json["reference_relative_error"] = output.errors.reference_relative_error();
  json["undecided"] = output.errors.undecided_share();
  if (output.has_flips) json["flipped_codes"] = true;
  if (const std::optional<Accuracy>& accuracy = output.accuracy) {
    json["accuracy"] = {{"relative_error", output.errors.relative_error()},
                        {"cosine", accuracy->cosine()},
                        {"rows", accuracy->rows},
                        {"rows_with_same_top_1", accuracy->rows_with_same_top}};
  }
  return json;
}

Json BlameJson(const Job& job, const Blame& blame, const std::string& repeat) {
  Json json = {{"culprit", format_as(blame.culprit)},
               {"name", blame.name},
               {"detail", blame.detail},
               {"symptom", format_as(blame.symptom)},
               {"repeat", repeat}};
  json.update(SiteJson(blame.site));
  json["operators"] = OperatorsOf(job.model, blame.site.nodes);
  if (blame.submodule) {
    json.update({{"submodule", *blame.submodule},
                 {"source", blame.line},
                 {"candidate_nodes", json["nodes"]},
                 {"candidate_operators", json["operators"]}});
  }
  if (blame.replacement && job.candidate) {
    json["candidate_nodes"] = *blame.replacement;
    json["candidate_operators"] = OperatorsOf(*job.candidate, *blame.replacement);
  }
  return json;
}

Json FindingJson(const CheckedJob& check, size_t index) {
  const Finding& finding = check.result.findings[index];
  Json json = BlameJson(check.job, finding.blame, check.RepeatCommand(index));
  json.update({{"condition", finding.condition},
               {"ordinary_inputs_agree", finding.ordinary_inputs_agree},
               {"rule_out", finding.rule_out},
               {"dims", finding.sizes},
               {"accepted", finding.accepted}});
  if (index < check.witnesses.size()) json["witness"] = check.witnesses[index].folder;
  return json;
}

Json SearchJson(const SearchSummary& search) {
  return {{"effort", search.effort},
          {"trials", search.trials},
          {"domains", search.domains},
          {"dims", search.sizes},
          {"relations", search.relations},
          {"decisions", search.decisions},
          {"seen_both_ways", search.seen_both_ways},
          {"one_way_by_bounds", search.one_way_by_bounds},
          {"unreached", search.unreached},
          {"branches", search.branches},
          {"notes", search.notes}};
}

Json LossJson(const Loss& loss) {
  Json json = {
      {"types", loss.types}, {"samples", loss.samples}, {"ranked_error", loss.ranked_error}};
  for (const char* list : {"outputs", "layers", "keep_in_float", "nodes_to_exclude"})
    json[list] = Json::array();
  for (const auto& [name, accuracy] : loss.outputs) {
    json["outputs"].push_back({{"name", name},
                               {"relative_error", accuracy.relative_error()},
                               {"cosine", accuracy.cosine()},
                               {"rows", accuracy.rows},
                               {"rows_with_same_top_1", accuracy.rows_with_same_top},
                               {"kl", accuracy.divergence()}});
  }
  for (const LayerLoss& layer : loss.layers) {
    json["layers"].push_back(
        {{"node", layer.node}, {"sqnr_db", layer.signal_to_noise}, {"saturated", layer.saturated}});
    if (layer.error_alone) json["layers"].back()["error_alone"] = *layer.error_alone;
  }
  for (const auto& [node, error] : loss.to_keep) {
    json["keep_in_float"].push_back({{"node", node}, {"error_left", error}});
    json["nodes_to_exclude"].push_back(node);
  }
  return json;
}

Json CheckedJson(const CheckedJob& check) {
  const CheckResult& result = check.result;
  Json json = {
      {"schema", kSchema}, {"verdict", format_as(result.verdict)}, {"reasons", result.reasons}};
  if (result.blame)
    json["blame"] = result.findings.empty()
                        ? BlameJson(check.job, *result.blame, check.job.request.repeat)
                        : FindingJson(check, 0);
  json["findings"] = Json::array();
  for (size_t i = 0; i < result.findings.size(); ++i)
    json["findings"].push_back(FindingJson(check, i));
  json["search"] = SearchJson(result.search);
  for (const auto& [rule, outcome, error, reason] : result.decoder_trials)
    json["decoder"].push_back(
        {{"rule", rule}, {"outcome", format_as(outcome)}, {"error", error}, {"reason", reason}});
  if (result.loss) json["loss"] = LossJson(*result.loss);
  json.update(JobJson(check.job));
  json["runs"] = result.runs;
  json["outputs"] = Json::array();
  for (const OutputResult& output : result.outputs) json["outputs"].push_back(OutputJson(output));
  json["sites"] = Json::array();
  for (const SiteResult& site : result.rewrites) json["sites"].push_back(SiteJson(site));
  for (const auto& [step, site, kernel] : result.kernels)
    json["steps"][step].update(ComparisonJson(site.comparison));
  for (const auto& [step, median_ms] : check.profile)
    json["steps"][step - check.job.plan->schedule.steps.data()]["median_ms"] = median_ms;
  if (const std::optional<Timing>& timing = check.timing) {
    json.update({{"median_ms", timing->median_ms},
                 {"eager_median_ms", timing->eager_median_ms},
                 {"speedup", timing->speedup}});
  }
  return json;
}

}  // namespace

std::string SizeJson(const CheckedJob& check) { return Dump(CheckedJson(check)); }

std::string CheckJson(std::span<const SizeReport> sizes) {
  if (sizes.size() == 1) return sizes[0].json;
  Json json = Json::parse(Worst(sizes).json);
  for (const SizeReport& size : sizes) json["sizes"].push_back(Json::parse(size.json));
  return Dump(json);
}

std::string InspectJson(const Job& job) {
  Json json = JobJson(job);
  for (const auto& [name, value] : job.plan->graph.outputs())
    json["outputs"].push_back(TensorJson(name, value.type()));
  return Dump(json);
}

std::string ReduceJson(const jobs::ReducedJob& reduced, const std::string& folder) {
  const Reduction& reduction = reduced.reduction;
  Json json = JobJson(reduced.job);
  json.update({{"case", folder},
               {"nodes", reduction.nodes},
               {"nodes_before", reduction.nodes_before},
               {"operators", reduction.operators},
               {"optimizer_passes", reduction.passes},
               {"reasons", reduction.failure.reasons}});
  return Dump(json);
}

std::string RewriteJson(const jobs::SavedRewrite& saved, const std::string& path) {
  Json json = saved.checked
                  ? CheckedJson(*saved.checked)
                  : Json{{"schema", kSchema}, {"unchecked_because", saved.unchecked_because}};
  json["rewrites"] = saved.counts;
  json["saved"] = path.empty() ? Json() : Json(path);
  return Dump(json);
}

std::string StrengthJson(const Job& job, const Strength& strength) {
  const auto count = [&](bool Injection::* flag) {
    return std::ranges::count(strength.injections, true, flag);
  };
  Json json = {{"schema", kSchema},
               {"injected", strength.injections.size()},
               {"caught", count(&Injection::caught)},
               {"blamed", count(&Injection::blamed)},
               {"caught_by_allclose", count(&Injection::caught_by_allclose)},
               {"without_effect", strength.without_effect},
               {"survivors", Json::array()},
               {"bugs", Json::array()}};
  for (const Injection& bug : strength.injections) {
    Json entry = {{"culprit", format_as(bug.culprit)},
                  {"kind", bug.kind},
                  {"nodes", bug.nodes},
                  {"caught", bug.caught},
                  {"blamed", bug.blamed},
                  {"caught_by_allclose", bug.caught_by_allclose},
                  {"fully_checked", bug.fully_checked},
                  {"conditional", bug.is_conditional}};
    json["bugs"].push_back(entry);
    entry["explanation"] = bug.explanation;
    if (!bug.caught) json["survivors"].push_back(entry);
  }
  json.update(JobJson(job));
  return Dump(json);
}

std::string FuzzJson(uint64_t seed, const FuzzTally& tally) {
  Json json = {{"schema", kSchema},
               {"processor", ProcessorName()},
               {"seed", seed},
               {"equivalent", tally.equivalent},
               {"inconclusive", tally.inconclusive},
               {"unsupported", tally.unsupported},
               {"doubts", tally.doubts},
               {"failures", Json::array()},
               {"passes", Json::object()}};
  for (const auto& [name, version] : Versions()) json["versions"][name] = version;
  for (const FuzzTally::Finding& finding : tally.failures)
    json["failures"].push_back({{"case", finding.folder},
                                {"reasons", finding.failure.reasons},
                                {"nodes", finding.failure.nodes},
                                {"operators", finding.operators},
                                {"symptom", format_as(finding.failure.symptom)},
                                {"optimizer_passes", finding.passes},
                                {"known", finding.is_known},
                                {"repeats", finding.repeats}});
  for (const auto& [pass, counts] : tally.passes)
    json["passes"][pass] = {{"fired", counts.fired}, {"declined", counts.declined}};
  return Dump(json);
}

std::string ErrorJson(const std::string& model, const std::string& message) {
  return Dump({{"schema", kSchema}, {"model", model}, {"error", message}});
}

}  // namespace netparity::cli
