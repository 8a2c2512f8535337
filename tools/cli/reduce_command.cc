#include <fmt/ranges.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "graph/error.h"
#include "models/load.h"
#include "tools/cli/cases.h"
#include "tools/cli/commands.h"
#include "tools/cli/summary.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {

ExitStatus ReduceCommand(const Flags& flags) {
  const std::filesystem::path folder = flags.outputs;
  for (const std::optional<std::string>& source : {std::optional(flags.model), flags.candidate}) {
    const std::optional<std::filesystem::path> file = source ? OnnxFileOf(*source) : std::nullopt;
    for (const char* name : {"model.onnx", "candidate.onnx"}) {
      std::error_code absent;
      Require(!file || !std::filesystem::equivalent(*file, folder / name, absent),
              "-o {} would overwrite {}", flags.outputs, source.value_or(""));
    }
  }
  const Job job = LoadJob(flags, OnlySize(flags), DefaultWeights::kLiveIfBuiltIn);
  const std::optional<Reduction> reduction = SaveReducedCase(flags, job, folder);
  if (!reduction)
    FailUnsupported("{}: there is nothing to reduce, for it does not fail{}", job.name,
                    OnnxFileOf(job.name) ? "" : " once saved as ONNX");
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
