#include "formats/npy/collections.h"
#include "graph/error.h"
#include "runtime/context.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/destinations.h"
#include "tools/cli/job.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {

ExitStatus RunCommand(const Flags& flags) {
  const Job job = PrepareJob(flags);
  const std::filesystem::path folder = flags.outputs;
  for (const auto& [name, value] : job.model.graph.outputs())
    RequireSparesSources(flags, "--outputs", folder / NpyFileName(name));
  for (const std::string& note : job.model.notes) PrintLine("note: " + note, stderr);
  if (const size_t count = job.plan->fallbacks.size()) {
    PrintLine(fmt::format("note: {} fell back to the reference; `inspect` says why",
                          Counted(count, "node")),
              stderr);
  }
  const NamedTensors outputs = WithContext(
      job.name, [&] { return Context(job.plan).Run(MakeInputs(job.model.graph, job.inputs)); });
  WriteNpyFolder(folder, outputs);
  std::vector<Row> rows;
  for (const auto& [name, value] : job.model.graph.outputs()) {
    rows.push_back({name, format_as(value.type()), (folder / NpyFileName(name)).string()});
  }
  PrintTable(rows);
  return kDone;
}

}  // namespace netparity::cli
