#include "tools/cli/job.h"

#include "check/live_weights.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate_op.h"
#include "models/load.h"
#include "models/models.h"

namespace netparity::cli {
namespace {

// Checks the flags and applies those that affect the whole process, before any slow work.
CompileOptions Configure(const Flags& flags) {
  if (flags.precision != "f32")
    FailUnsupported("--precision {}: only f32 is supported", flags.precision);
  const Backend& backend = FindBackend(flags.backend);
  if (flags.isa) {
    const Support support = backend.LimitInstructionSet(*flags.isa);
    if (!support) FailUnsupported("--isa {}: {}", *flags.isa, support.reason());
  }
  if (flags.threads) SetThreadCount(*flags.threads);
  CompileOptions options = {.rewrite = {flags.backend, flags.passes, flags.disabled_passes},
                            .allow_fallback = !flags.no_fallback};
  ChoosePasses(options.rewrite);
  return options;
}

}  // namespace

Job PrepareJob(const Flags& flags, const ByName<int64_t>& dims, DefaultWeights default_weights) {
  const CompileOptions compile = Configure(flags);
  Job job{.name = flags.model,
          .dims = dims,
          .inputs = {.ranges = ParseRanges(flags.value_ranges), .seed = flags.seed}};
  job.model = LoadModel(flags.model, {.import = {.input_shapes = ParseShapes(flags.input_shapes),
                                                 .dims = dims,
                                                 .extra_outputs = flags.extra_outputs},
                                      .init = flags.init,
                                      .inputs = flags.inputs});
  job.inputs.given = job.model.inputs;
  job.live_weights = flags.weights ? flags.weights == "live"
                                   : default_weights == DefaultWeights::kLiveIfBuiltIn &&
                                         FindBuiltInModel(flags.model) != nullptr;
  Graph& graph = job.model.graph;
  for (const Value input : graph.inputs()) {
    if (!flags.inputs || job.inputs.given.contains(input.name())) continue;
    job.model.notes.push_back(fmt::format("{} has no value for the input {}, so it is generated",
                                          *flags.inputs, input.name()));
  }
  WithContext(job.name, [&] {
    if (job.live_weights) graph = WithLiveWeights(graph, MakeInputs(graph, job.inputs), flags.seed);
    job.plan = Compile(graph, compile);
  });
  return job;
}

Job PrepareJob(const Flags& flags) {
  const std::vector<ByName<int64_t>> sizes = ParseDims(flags.dims);
  Require(sizes.size() == 1, "--dim: only `check` takes several sizes");
  return PrepareJob(flags, sizes[0], DefaultWeights::kGiven);
}

CheckedJob CheckThenTime(Job job, std::optional<Tolerance> tolerance, double seconds) {
  CheckedJob checked{.job = std::move(job)};
  const auto& [name, dims, model, live_weights, inputs, plan] = checked.job;
  WithContext(name, [&] {
    checked.result = Check(model.graph, plan, {inputs, tolerance});
    if (checked.result.verdict == Verdict::kMismatch) return;
    checked.timing = TimeAgainstEager(model.graph, plan, MakeInputs(model.graph, inputs), seconds);
  });
  return checked;
}

const CheckedJob& Worst(const std::vector<CheckedJob>& checks) {
  return *std::ranges::max_element(checks, {},
                                   [](const CheckedJob& c) { return c.result.verdict; });
}

}  // namespace netparity::cli
