#include "netparity/netparity.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "check/data/live_weights.h"
#include "check/search/search.h"
#include "graph/error.h"
#include "graph/support/limits.h"
#include "jobs/judge.h"
#include "kernels/libtorch/evaluate_op.h"
#include "models/load.h"
#include "rewrite/rewrite_counts.h"
#include "runtime/session/context_pool.h"

namespace netparity {

namespace {

CheckReport ToReport(const CheckResult& result) {
  CheckReport report = {result.verdict, result.reasons};
  if (const std::optional<Blame>& blame = result.blame)
    report = {result.verdict, result.reasons, std::string(format_as(blame->culprit)), blame->name,
              blame->site.nodes};
  for (const Finding& finding : result.findings)
    report.findings.push_back(
        {finding.blame.site.nodes, finding.condition, finding.witness, finding.accepted});
  return report;
}

// Without the file's assumptions.
search::SearchOptions ToSearchOptions(const CheckSettings& settings) {
  Require(settings.search >= 0 && std::isfinite(settings.search),
          "search must be finite and not negative");
  search::SearchOptions options = {.effort = settings.search};
  for (const std::string& assumption : settings.assume) options.assumptions.Assume(assumption);
  options.assumptions.accepted.insert(settings.accept.begin(), settings.accept.end());
  return options;
}

CheckReport SearchAtOneSize(search::Contest contest, search::Opponent opponent,
                            const CheckSettings& settings) {
  search::SearchOptions options = ToSearchOptions(settings);
  // The file may speak of dimensions too, which a graph no longer has.
  for (const auto& [name, assumption] : options.assumptions.of) {
    Require(std::ranges::count(contest.model.inputs(), name, &Value::name) > 0,
            "there is no input named {}", name);
  }
  if (settings.assumptions) options.assumptions.AddFile(*settings.assumptions);
  return ToReport(search::Search(std::move(contest), opponent, options));
}

CheckOptions ToOptions(const Graph& model, const CheckSettings& settings) {
  for (const auto& [name, value] : settings.inputs) {
    Require(std::ranges::count(model.inputs(), name, &Value::name) > 0,
            "there is no input named {}", name);
  }
  return {.inputs = {.given = settings.inputs, .seed = settings.seed}};
}

}  // namespace

Graph LoadGraph(const std::string& model, const LoadSettings& settings) {
  return LoadGraphWithNotes(model, settings).graph;
}

LoadedGraph LoadGraphWithNotes(const std::string& model, const LoadSettings& settings) {
  LoadOptions options = {.init = settings.init};
  options.import.input_shapes.insert(settings.input_shapes.begin(), settings.input_shapes.end());
  options.import.dims.insert(settings.dims.begin(), settings.dims.end());
  Model loaded = LoadModel(model, options);
  if (settings.live_weights)
    loaded.graph = WithLiveWeights(loaded.graph, MakeInputs(loaded.graph), kDefaultSeed);
  return {std::move(loaded.graph), std::move(loaded.notes)};
}

struct CompiledModel::State {
  Graph model;
  std::shared_ptr<const Plan> plan;
  ContextPool contexts;
};

CompiledModel::CompiledModel(const Graph& model, const CompileSettings& settings)
    : state_(std::make_shared<State>()) {
  state_->model = model.Clone();
  state_->plan =
      Compile(model, {.rewrite = {settings.backend, settings.passes, settings.disabled_passes},
                      .allow_fallback = settings.allow_fallback,
                      .kernels = {settings.bf16 ? Arithmetic::kBf16 : Arithmetic::kF32},
                      .threads = ThreadCount()});
}

NamedTensors CompiledModel::Run(const NamedTensors& inputs) const {
  return state_->contexts.Run(state_->plan, inputs);
}

CheckReport CompiledModel::Check(const CheckSettings& settings) const {
  return SearchAtOneSize(
      search::OwnContest(state_->model, state_->plan, ToOptions(state_->model, settings)),
      search::Opponent::kOwnRewrite, settings);
}

int CompiledModel::TimesRewritten(std::string_view pass) const {
  return RewriteCounts(state_->plan->decisions)[FindPass(pass).name];
}

CheckReport CheckEquivalence(const Graph& model, const Graph& candidate,
                             const CheckSettings& settings) {
  return SearchAtOneSize(search::FileContest(
                             model, candidate, [&] { return Compile(candidate); },
                             /*runs_on_reference=*/true, ToOptions(model, settings)),
                         search::Opponent::kFile, settings);
}

CheckReport CheckFiles(const std::string& model, const std::string& candidate,
                       const CheckSettings& settings) {
  const search::SearchOptions options = ToSearchOptions(settings);
  jobs::Job job = jobs::LoadJob({.model = model,
                                 .load = {.import = {.input_values = settings.inputs}},
                                 .inputs = {.seed = settings.seed},
                                 .candidate = jobs::OtherModel{candidate},
                                 .search_effort = options.effort,
                                 .assumptions = options.assumptions,
                                 .assumptions_file = settings.assumptions});
  return ToReport(jobs::Judge(job));
}

void LimitMemory(double bytes) { SetMemoryLimit(bytes); }

}  // namespace netparity
