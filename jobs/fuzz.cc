#include "jobs/fuzz.h"

#include <absl/cleanup/cleanup.h>

#include <utility>

#include "check/generator/generator.h"
#include "formats/file.h"
#include "formats/npy/collections.h"
#include "graph/error.h"
#include "graph/text/text.h"
#include "jobs/cases.h"
#include "jobs/judge.h"

namespace netparity::jobs {
namespace {

namespace fs = std::filesystem;

// Reduces the failure and saves it, unless an earlier one has the same cause: the same kind of
// failure in the same operators. Gives whether it is new.
bool Record(const Job& job, const Failure& failure, const fs::path& folder, FuzzTally& tally) {
  FuzzTally::Finding finding = {job.name, folder, failure};
  const TemporaryFolder scratch;
  std::optional<Reduction> reduction;
  try {
    reduction = ReduceInto(job, scratch.path());
  } catch (const Error& error) {
    finding.unreduced_because = error.what();
  }
  if (reduction) finding.operators = reduction->operators;
  for (FuzzTally::Finding& earlier : tally.failures) {
    if (!reduction || earlier.failure.kind != failure.kind ||
        earlier.operators != finding.operators)
      continue;
    ++earlier.repeats;
    return false;
  }
  WriteFile(folder / "whole" / "graph.txt", PrintGraph(job.model.graph));
  WriteNpyFolder(folder / "whole" / "inputs", job.inputs.given);
  if (reduction) SaveCase(job.request, *reduction, scratch.path(), folder);
  tally.failures.push_back(std::move(finding));
  return true;
}

// Adds the outcome to the tally.
std::optional<Failure> Try(Job& job, FuzzTally& tally) {
  try {
    return FailureOf([&] {
      // The generator's inputs come first, and are the ones to reduce on if the backend fails.
      const NamedTensors examples = std::exchange(job.inputs.given, {});
      const absl::Cleanup restore = [&] {
        job.inputs.given.insert(examples.begin(), examples.end());
      };
      CheckResult result = Judge(job, {.most_runs = 1, .examples = examples});
      if (result.blame) job.inputs.given = result.findings.at(0).witness;
      if (!result.blame)
        ++(result.verdict == Verdict::kEquivalent ? tally.equivalent : tally.inconclusive);
      constexpr size_t kMostDoubts = 100;
      if (result.verdict == Verdict::kInconclusive && tally.doubts.size() < kMostDoubts)
        tally.doubts[job.name] = result.reasons;
      for (size_t i = 0; job.plan && i < job.plan->decisions.size(); ++i) {
        const Decision& decision = job.plan->decisions[i];
        ++(decision.fired() ? tally.passes[decision.pass].fired
                            : tally.passes[decision.pass].declined);
      }
      return result;
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnsupported) throw;
    ++tally.unsupported;
    return std::nullopt;
  }
}

Job GenerateJob(const Request& request, int64_t index) {
  Random random(request.inputs.seed, index);
  GeneratedGraph generated = GenerateGraph(RandomChoices(random));
  return {.request = request,
          .name = fmt::format("graph {}", index),
          .model = {std::move(generated.graph), generated.inputs},
          .inputs = {.given = generated.inputs, .seed = request.inputs.seed},
          .compile = request.compile};
}

}  // namespace

int FuzzTally::FailureCount() const {
  int count = 0;
  for (const Finding& finding : failures) count += 1 + finding.repeats;
  return count;
}

FuzzTally Fuzz(const Request& request, const FuzzOptions& options) {
  // Reducing is slow, and so is reading the cases. A fault that shows in most graphs ends the run
  // too.
  constexpr size_t kMostCauses = 10;
  constexpr int kMostFailures = 100;
  Require(options.shard < options.shards && options.shards <= options.count,
          "--shard must be below --shards, which can be no more than --count");
  RequireAnyModelRuns(request, "fuzz");
  FuzzTally tally;
  if (request.other_runtime() == nullptr) {
    for (const Pass* pass : ChoosePasses(request.compile.rewrite)) tally.passes[pass->name];
  }
  const Progress progress = request.begin_progress();
  for (int64_t index = options.shard; index < options.count; index += options.shards) {
    if (tally.failures.size() == kMostCauses || tally.FailureCount() == kMostFailures) {
      tally.stopped_before = index;
      break;
    }
    progress("checking graphs", static_cast<double>(index) / static_cast<double>(options.count));
    Job job = GenerateJob(request, index);
    const std::optional<Failure> failure = Try(job, tally);
    const fs::path folder = options.folder / fmt::format("{}-{}", request.inputs.seed, index);
    if (failure && Record(job, *failure, folder, tally)) options.on_finding(tally.failures.back());
  }
  return tally;
}

}  // namespace netparity::jobs
