#include "netparity/netparity.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "check/candidates/candidates.h"
#include "check/check.h"
#include "check/data/live_weights.h"
#include "graph/error.h"
#include "graph/support/limits.h"
#include "kernels/libtorch/evaluate_op.h"
#include "models/load.h"
#include "rewrite/rewrite_counts.h"
#include "runtime/session/context_pool.h"

namespace netparity {

namespace {

CheckReport ToReport(const CheckResult& result) {
  if (!result.blame) return {result.verdict, result.reasons};
  const Blame& blame = *result.blame;
  return {result.verdict, result.reasons, std::string(format_as(blame.culprit)), blame.name,
          blame.site.nodes};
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
  return ToReport(
      netparity::Check(state_->model, state_->plan, ToOptions(state_->model, settings)));
}

int CompiledModel::TimesRewritten(std::string_view pass) const {
  return RewriteCounts(state_->plan->decisions)[FindPass(pass).name];
}

CheckReport CheckEquivalence(const Graph& model, const Graph& candidate,
                             const CheckSettings& settings) {
  return ToReport(CheckGraph(model, candidate, Compile(candidate), ToOptions(model, settings)));
}

void LimitMemory(double bytes) { SetMemoryLimit(bytes); }

}  // namespace netparity
