#include "jobs/trial.h"

#include <numeric>

#include "check/reduce/minimize.h"
#include "formats/file_names.h"
#include "jobs/judge.h"
#include "jobs/onnx_copy.h"
#include "jobs/optimizer.h"

namespace netparity::jobs {
namespace {

namespace fs = std::filesystem;

CheckResult CheckModel(const Request& request, int most_runs) {
  Job job = LoadJob(WithOptimizerRun(request));
  return Judge(job, {.most_runs = most_runs});
}

CheckResult CheckPart(const Request& whole, const fs::path& file, const NamedTensors& inputs) {
  return CheckModel({.model = file,
                     .load = {.import = {.input_values = inputs}},
                     .inputs = {.seed = whole.inputs.seed},
                     .candidate = whole.candidate,
                     .compile = whole.compile,
                     .tolerance = whole.tolerance,
                     .search_effort = whole.search_effort},
                    1);
}

// The fewest that the optimiser must leave out for the case to pass.
std::vector<std::string> PassesAtFault(Request request, const fs::path& file,
                                       const NamedTensors& inputs) {
  auto& optimizer = std::get<ExternalOptimizer>(request.candidate);
  std::vector<std::string> passes;
  FailureOf([&] {
    const TemporaryFolder scratch;
    optimizer.Run(file, scratch.path() / "optimized.onnx", &passes);
    return CheckResult();
  });
  const auto names_of = [&](const Subset& some) {
    std::vector<std::string> names(some.size());
    std::ranges::transform(some, names.begin(), [&](size_t index) { return passes[index]; });
    return names;
  };
  const auto cures = [&](const Subset& skipped) {
    optimizer.skipped_passes = names_of(skipped);
    try {
      return !CheckPart(request, file, inputs).blame;
    } catch (const Error&) {
      return false;
    }
  };
  Subset all(passes.size());
  std::iota(all.begin(), all.end(), 0);
  return names_of(!all.empty() && cures(all) ? Minimize(all, cures) : Subset());
}

}  // namespace

Trial TryModel(const Request& request, int most_runs) {
  Trial trial;
  trial.failure = FailureOf([&] {
    CheckResult result = CheckModel(request, most_runs);
    trial.verdict = result.verdict;
    trial.reasons = result.reasons;
    if (result.blame && !result.findings.empty()) {
      trial.sizes = result.findings[0].sizes;
      trial.witness = result.findings[0].witness;
    }
    return result;
  });
  return trial;
}

std::optional<Reduction> ReduceTrial(const Request& request, const Trial& trial,
                                     const fs::path& scratch) {
  Request alone = request;
  alone.candidate = OwnRewrite();
  Job job = LoadJob(alone, Task::kCheckOnReference);
  if (!trial.sizes.empty()) job = Resized(job, trial.sizes);
  const OnnxCopy copy(job);
  NamedTensors inputs = trial.witness;
  inputs.merge(copy.Completed(MakeInputs(job.model.graph, OrdinaryInputsOf(job))));
  inputs.erase(std::string(kRandomSeed));
  const FileCheck check = [&](const Model& part, const fs::path& file) {
    NamedTensors given = part.inputs;
    given.insert(part.fixed_inputs.begin(), part.fixed_inputs.end());
    return CheckPart(request, file, given);
  };
  const fs::path file = scratch / "model.onnx";
  std::optional<Reduction> reduction =
      ReduceFile(copy.path(), WithShortNames(inputs), check, file, request.begin_progress());
  if (reduction && request.optimizer() != nullptr)
    reduction->passes = PassesAtFault(request, file, reduction->inputs);
  return reduction;
}

}  // namespace netparity::jobs
