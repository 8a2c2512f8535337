#include <fmt/ranges.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "graph/error.h"
#include "models/load.h"
#include "tools/cli/cases.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/destinations.h"
#include "tools/cli/reports/summary.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {

ExitStatus ReduceCommand(const Flags& flags) {
  const std::filesystem::path folder = flags.outputs;
  for (const char* name : {"model.onnx", "candidate.onnx", "inputs", "expected", "README.txt"}) {
    std::error_code error;
    RequireSparesSources(flags, "-o", folder / name);
    Require(IsCase(folder) || !std::filesystem::exists(folder / name, error),
            "-o would overwrite {}, which is no part of an earlier case; give it another folder",
            (folder / name).string());
  }
  if (flags.candidate_command) RequireAnyModelRuns(flags);
  const Job job = LoadJob(flags, OnlySize(flags), DefaultWeights::kLiveIfBuiltIn);
  const TemporaryFolder scratch;
  const std::optional<Reduction> reduction = ReduceInto(flags, job, scratch.path());
  if (!reduction)
    FailUnsupported("{}: there is nothing to reduce, for it does not fail{}", job.name,
                    OnnxFileOf(job.name) ? "" : " once saved as ONNX");
  SaveCase(flags, *reduction, scratch.path(), folder);
  PrintSummary(job);
  PrintField("reduced", fmt::format("from {} to {}: {}", Counted(reduction->nodes_before, "node"),
                                    reduction->nodes.size(), fmt::join(reduction->nodes, ", ")));
  std::string_view label = "failure";
  for (const std::string& reason : reduction->failure.reasons)
    PrintField(std::exchange(label, ""), reason.substr(0, reason.find('\n')));
  PrintField("case", fmt::format("{}; its README.txt says how to repeat it", folder.string()));
  return kDone;
}

}  // namespace netparity::cli
