#include <optional>
#include <string_view>
#include <utility>

#include "formats/file.h"
#include "graph/error.h"
#include "jobs/save_rewrite.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/reports/findings.h"
#include "tools/cli/reports/reports.h"
#include "tools/cli/requests.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {

ExitStatus RewriteCommand(const Flags& flags) {
  std::optional<Format> format;
  if (flags.format) format = flags.format == "onnx" ? Format::kOnnx : Format::kCaffe2;
  const jobs::SavedRewrite saved = jobs::SaveRewrite(ToRequest(flags), flags.outputs, format);
  if (saved.checked) {
    PrintSummary(saved.checked->job);
    std::string_view label = "rewrote";
    for (const auto& [pass, count] : saved.counts)
      PrintField(std::exchange(label, ""), fmt::format("{} by {}", Counted(count, "site"), pass));
    PrintFields(VerdictFields(*saved.checked));
  } else {
    PrintField("verdict", "not checked: " + saved.unchecked_because);
  }
  const bool is_refused = saved.checked && saved.checked->result.blame;
  PrintField("saved", is_refused ? "nothing" : flags.outputs);
  if (flags.json) WriteFile(*flags.json, RewriteJson(saved, is_refused ? "" : flags.outputs));
  return is_refused ? kMismatch : kDone;
}

}  // namespace netparity::cli
