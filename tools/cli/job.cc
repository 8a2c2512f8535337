#include "tools/cli/job.h"

#include <cstdlib>

#include "check/candidates/candidates.h"
#include "check/data/live_weights.h"
#include "check/memory_need.h"
#include "graph/error.h"
#include "graph/support/limits.h"
#include "kernels/libtorch/evaluate_op.h"
#include "models/load.h"
#include "models/models.h"
#include "runtime/tuning/tuning_file.h"

namespace netparity::cli {

namespace {

std::filesystem::path DefaultTuningFile() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache != 0)
    return std::filesystem::path(cache) / "netparity/tuning.json";
  Require(home != nullptr && *home != 0, "--tune: there is no home folder, so give --tuning-file");
  return std::filesystem::path(home) / ".cache/netparity/tuning.json";
}

CompileOptions Tuned(const Job& job, const Graph& graph, const NamedTensors& inputs,
                     std::vector<std::string>& notes) {
  TuningFile file(job.tuning_file.value(), FindBackend(job.compile.rewrite.backend));
  const Tuning measured = MeasureChoices(graph, job.compile, inputs, file.tuning());
  file.Add(measured);
  notes.insert(notes.end(), file.notes().begin(), file.notes().end());
  notes.push_back(fmt::format("tuned by {}; kinds of node timed just now: {}",
                              job.tuning_file->string(), measured.size()));
  CompileOptions options = job.compile;
  options.kernels.choose = ChooseFastest(file.tuning());
  return options;
}

}  // namespace

CompileOptions Configure(const Flags& flags) {
  Require(!flags.candidate || !flags.candidate_command,
          "CANDIDATE and --candidate-cmd cannot both be given");
  if (flags.precision == "bf16" && (flags.candidate || flags.candidate_command))
    FailUnsupported("--precision bf16 is for our own rewrite, not for a candidate");
  Require(!flags.candidate || flags.weights != "live",
          "--weights live would change the model but not {}; save the live model with `rewrite "
          "--weights live` and optimise that",
          flags.candidate.value_or(""));
  // Another file is judged as it is, unless a backend is asked for.
  const std::string name =
      flags.backend.value_or(flags.candidate ? std::string(kReferenceBackend) : "onednn");
  const Backend& backend = FindBackend(name);
  if (flags.isa) {
    const Support support =
        FindBackend(flags.backend.value_or("onednn")).LimitInstructionSet(*flags.isa);
    if (!support) FailUnsupported("--isa {}: {}", *flags.isa, support.reason());
  }
  if (flags.max_memory) SetMemoryLimit(ParseBytes(*flags.max_memory));
  // Asking LibTorch also makes its count OpenMP's, which kernels follow.
  SetThreadCount(flags.threads.value_or(ThreadCount()));
  CompileOptions options = {
      .rewrite = {std::string(backend.name()), flags.passes, flags.disabled_passes, flags.training},
      .allow_fallback = !flags.no_fallback,
      .kernels = {flags.precision == "bf16" ? Arithmetic::kBf16 : Arithmetic::kF32}};
  ChoosePasses(options.rewrite);
  return options;
}

ByName<int64_t> OnlySize(const Flags& flags) {
  const std::vector<ByName<int64_t>> sizes = ParseDims(flags.dims);
  Require(sizes.size() == 1, "--dim: only `check` takes several sizes");
  return sizes[0];
}

Job LoadJob(const Flags& flags, const ByName<int64_t>& dims, DefaultWeights default_weights) {
  Job job{.name = flags.model,
          .dims = dims,
          .inputs = {.ranges = ParseRanges(flags.value_ranges), .seed = flags.seed},
          .candidate_name = flags.candidate ? flags.candidate : flags.candidate_command,
          .compile = Configure(flags)};
  if (flags.tune)
    job.tuning_file =
        flags.tuning_file ? std::filesystem::path(*flags.tuning_file) : DefaultTuningFile();
  const LoadOptions load = {.import = {.input_shapes = ParseShapes(flags.input_shapes),
                                       .dims = dims,
                                       .extra_outputs = flags.extra_outputs},
                            .init = flags.init,
                            .inputs = flags.inputs};
  job.model = LoadModel(flags.model, load);
  const Task task =
      flags.command == "run" || flags.command == "inspect" ? Task::kRun : Task::kCheck;
  WithContext(job.name, [&] { RequireRoomFor(task, job.model.graph); });
  job.inputs.given = job.model.inputs;
  if (flags.candidate) {
    job.candidate = LoadCandidate(*flags.candidate, job.model, load);
    for (const std::string& note : job.candidate->notes)
      job.model.notes.push_back(fmt::format("{}: {}", *flags.candidate, note));
    WithContext(*flags.candidate, [&] {
      RequireRoomFor(task, job.candidate->graph);
      PairOutputsByValue(job.model.graph, job.candidate->graph, job.inputs);
    });
  }
  job.live_weights = flags.weights
                         ? flags.weights == "live"
                         : default_weights == DefaultWeights::kLiveIfBuiltIn && !flags.candidate &&
                               FindBuiltInModel(flags.model) != nullptr;
  Graph& graph = job.model.graph;
  for (const Value input : graph.inputs()) {
    if (!flags.inputs || job.inputs.given.contains(input.name())) continue;
    job.model.notes.push_back(fmt::format("{} has no value for the input {}, so it is generated",
                                          *flags.inputs, input.name()));
  }
  if (job.live_weights)
    graph = WithContext(job.name, [&] {
      return WithLiveWeights(graph, MakeInputs(graph, job.inputs), flags.seed);
    });
  return job;
}

void CompileJob(Job& job) {
  const Graph& graph = job.compiled().graph;
  job.plan = WithContext(job.candidate_name.value_or(job.name), [&] {
    if (job.tuning_file)
      job.compile = Tuned(job, graph, MakeInputs(job.model.graph, job.inputs), job.model.notes);
    return Compile(graph, job.compile);
  });
}

std::shared_ptr<const Plan> CompileLike(const Job& job, const Graph& graph,
                                        const NamedTensors& inputs) {
  std::vector<std::string> unread_notes;
  return Compile(graph, job.tuning_file ? Tuned(job, graph, inputs, unread_notes) : job.compile);
}

Job PrepareJob(const Flags& flags, DefaultWeights default_weights) {
  Job job = LoadJob(flags, OnlySize(flags), default_weights);
  CompileJob(job);
  return job;
}

}  // namespace netparity::cli
