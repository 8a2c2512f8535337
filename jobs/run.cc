#include "jobs/run.h"

#include "formats/file_names.h"
#include "formats/npy/collections.h"
#include "jobs/destinations.h"
#include "runtime/context.h"
#include "runtime/session/plan_cache.h"

namespace netparity::jobs {

NamedTensors RunInto(const Job& job, const std::filesystem::path& folder) {
  const Graph& graph = job.model.graph;
  InputOptions options = job.inputs;
  if (!job.model.draws.empty() && !job.model.inputs.contains(kRandomSeed)) {
    const uint64_t seed = options.seed == kDefaultSeed ? 0 : options.seed;
    options.given.insert_or_assign(std::string(kRandomSeed),
                                   Tensor::Of({}, {static_cast<int64_t>(seed)}));
  }
  const NamedTensors outputs = WithContext(job.name, [&] {
    const NamedTensors inputs = MakeInputs(graph, options);
    if (job.path.turns.empty())
      return InOuterTypes(graph.narrow_types(), Context(job.plan).Run(inputs));
    // The job's plan is for the path that the reference took. As in a session, the kernels choose
    // their own.
    const auto blueprint = [&](ImportOptions import) {
      import.extra_outputs = job.request.load.import.extra_outputs;
      return job.sources->model.blueprint(import);
    };
    return PlanCache(blueprint, job.compile, 1).Run(inputs);
  });
  for (const auto& [name, value] : outputs)
    RequireSparesSources(job.request, "--outputs", folder / NpyFileName(name));
  WriteNpyFolder(folder, outputs);
  return outputs;
}

}  // namespace netparity::jobs
