#include "jobs/run.h"

#include "formats/npy/collections.h"
#include "graph/error.h"
#include "jobs/destinations.h"
#include "runtime/context.h"

namespace netparity::jobs {

void RunInto(const Job& job, const std::filesystem::path& folder) {
  for (const auto& [name, value] : job.model.graph.outputs())
    RequireSparesSources(job.request, "--outputs", folder / NpyFileName(name));
  const NamedTensors outputs = WithContext(
      job.name, [&] { return Context(job.plan).Run(MakeInputs(job.model.graph, job.inputs)); });
  WriteNpyFolder(folder, outputs);
}

}  // namespace netparity::jobs
