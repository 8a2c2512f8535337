#include "jobs/losses.h"

#include <fmt/ranges.h>

#include "check/copies/loss_meter.h"
#include "check/search/budget.h"
#include "graph/error.h"

namespace netparity::jobs {
namespace {

// Each sample may have sizes of its own.
void AddSample(const Job& job, const std::filesystem::path& path, LossMeter& meter) {
  ImportOptions options = job.request.load.import;
  options.input_values = ReadInputs(path);
  options.store = &job.sources->store;
  const Model model = job.sources->model.blueprint(options);
  NamedTensors inputs = MakeInputs(model.graph, {.given = model.inputs, .seed = job.inputs.seed});
  const Model candidate = job.sources->candidate.value().For(model);
  if (std::optional<RoundedCopy> copy = FindRounding(
          model.graph, candidate.graph, [&] { return inputs; }, job.sources->copy_memory))
    meter.Add(model.graph, std::make_shared<const RoundedCopy>(*std::move(copy)), inputs);
}

int DrawnSampleCount(const Job& job) {
  constexpr double kMostWork = 1e10;
  const bool can_vary = job.inputs.given.size() < job.model.graph.inputs().size();
  return can_vary
             ? static_cast<int>(std::clamp(kMostWork / search::WorkOf(job.model.graph), 1.0, 8.0))
             : 1;
}

}  // namespace

void JudgeLoss(const Job& job, const InputOptions& ordinary, CheckResult& result) {
  if (!job.copy) {
    Require(job.request.budget == LossBudget() || result.blame,
            "a budget for the loss is for a candidate that is the model in low precision, and {} "
            "is none",
            job.request.candidate_name().value_or("our own rewrite"));
    return;
  }
  const RoundedCopy& copy = *job.copy;
  if (result.blame && !copy.stubborn.empty() && result.blame->detail.empty()) {
    result.doubts = {
        fmt::format("the two differ at {}, but the rounding of {} cannot be taken out, so it may "
                    "be no fault; set a tolerance with --atol and --rtol",
                    fmt::join(result.blame->site.nodes, ", "), copy.stubborn[0])};
    result.blame.reset();
    result.findings.clear();
  }
  if (result.blame) return;
  if (!copy.tuned.empty() && !job.request.accepts_tuned_weights) {
    result.doubts.push_back(
        fmt::format("the weights of {} and {} more are near the model's, but are no rounding of "
                    "them; if a method such as GPTQ has tuned them, give --tuned-weights",
                    copy.tuned[0], copy.tuned.size() - 1));
  }

  LossMeter meter(job.request.tolerance);
  const Progress progress = job.request.begin_progress();
  const std::vector<std::filesystem::path> samples = job.request.load.inputs
                                                         ? SamplesIn(*job.request.load.inputs)
                                                         : std::vector<std::filesystem::path>();
  for (int i = 0; i < (samples.empty() ? DrawnSampleCount(job) : 1); ++i)
    meter.Add(job.model.graph, job.copy,
              LikeCalibrated(copy, MakeInputs(job.model.graph, ordinary, i), job.inputs, i));
  for (size_t i = 1; i < samples.size(); ++i) {
    progress("measuring the loss", static_cast<double>(i) / static_cast<double>(samples.size()));
    WithContext(samples[i].string(), [&] { AddSample(job, samples[i], meter); });
  }
  progress("ranking the layers", 1);
  meter.Judge(job.request.budget, job.sources->assumptions.accepted, !job.model.inputs.empty(),
              result);
}

}  // namespace netparity::jobs
