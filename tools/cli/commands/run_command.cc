#include "formats/npy/collections.h"
#include "graph/error.h"
#include "jobs/run.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/requests.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {

ExitStatus RunCommand(const Flags& flags) {
  const jobs::Job job = jobs::PrepareJob(ToRequest(flags), Task::kRun);
  for (const std::string& note : job.model.notes) PrintLine("note: " + note, stderr);
  if (const size_t count = job.plan->fallbacks.size()) {
    PrintLine(fmt::format("note: {} fell back to the reference; `inspect` says why",
                          Counted(count, "node")),
              stderr);
  }
  const std::filesystem::path folder = flags.outputs;
  const NamedTensors outputs = jobs::RunInto(job, folder);
  std::vector<Row> rows;
  for (const auto& [name, value] : job.model.graph.outputs()) {
    if (outputs.contains(name))
      rows.push_back(
          {name, format_as(outputs.at(name).type()), (folder / NpyFileName(name)).string()});
  }
  PrintTable(rows);
  return kDone;
}

}  // namespace netparity::cli
