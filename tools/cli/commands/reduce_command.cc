#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <utility>

#include "formats/file.h"
#include "graph/error.h"
#include "jobs/cases.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/reports/reports.h"
#include "tools/cli/reports/summary.h"
#include "tools/cli/requests.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {

ExitStatus ReduceCommand(const Flags& flags) {
  const jobs::ReducedJob reduced =
      jobs::ReduceToCase(ToRequest(flags, DefaultWeights::kLiveIfBuiltIn), flags.outputs);
  const auto& [job, reduction] = reduced;
  PrintSummary(job);
  PrintField("reduced", fmt::format("from {} to {}: {}", Counted(reduction.nodes_before, "node"),
                                    reduction.nodes.size(), fmt::join(reduction.nodes, ", ")));
  std::string_view label = "failure";
  for (const std::string& reason : reduction.failure.reasons)
    PrintField(std::exchange(label, ""), reason.substr(0, reason.find('\n')));
  if (!reduction.passes.empty())
    PrintField("pass", fmt::format("it is right without {}", fmt::join(reduction.passes, ", ")));
  PrintField("case", fmt::format("{}; its README.txt says how to repeat it", flags.outputs));
  if (flags.json) WriteFile(*flags.json, ReduceJson(reduced, flags.outputs));
  return kDone;
}

}  // namespace netparity::cli
