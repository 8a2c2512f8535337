#include "tools/cli/job.h"

#include "check/live_weights.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate_op.h"
#include "models/load.h"
#include "models/models.h"

namespace netparity::cli {

CompileOptions Configure(const Flags& flags) {
  if (flags.precision != "f32")
    FailUnsupported("--precision {}: only f32 is supported", flags.precision);
  Require(!flags.candidate || !flags.candidate_command,
          "CANDIDATE and --candidate-cmd cannot both be given");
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
  if (flags.threads) SetThreadCount(*flags.threads);
  CompileOptions options = {
      .rewrite = {std::string(backend.name()), flags.passes, flags.disabled_passes, flags.training},
      .allow_fallback = !flags.no_fallback};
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
  const LoadOptions load = {.import = {.input_shapes = ParseShapes(flags.input_shapes),
                                       .dims = dims,
                                       .extra_outputs = flags.extra_outputs},
                            .init = flags.init,
                            .inputs = flags.inputs};
  job.model = LoadModel(flags.model, load);
  if (flags.candidate) job.candidate = LoadCandidate(*flags.candidate, job.model, load);
  job.inputs.given = job.model.inputs;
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
  job.plan = WithContext(job.candidate_name.value_or(job.name), [&] {
    return Compile(job.candidate ? *job.candidate : job.model.graph, job.compile);
  });
}

Job PrepareJob(const Flags& flags, DefaultWeights default_weights) {
  Job job = LoadJob(flags, OnlySize(flags), default_weights);
  CompileJob(job);
  return job;
}

}  // namespace netparity::cli
