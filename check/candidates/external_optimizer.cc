#include "check/candidates/external_optimizer.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "check/candidates/shell_command.h"
#include "formats/file.h"
#include "formats/onnx/import.h"

namespace netparity {

namespace fs = std::filesystem;

void ExternalOptimizer::Run(const fs::path& model, const fs::path& optimized,
                            std::vector<std::string>* passes) const {
  const TemporaryFolder folder;
  const fs::path list = folder.path() / "passes";
  const absl::Cleanup read_list = [&] {
    constexpr size_t kMostBytes = 65536;
    if (passes != nullptr && fs::is_regular_file(list))
      *passes =
          absl::StrSplit(ReadFile(list, kMostBytes), absl::ByAnyChar("\r\n"), absl::SkipEmpty());
  };
  RunShell({.role = "the optimiser",
            .command = command,
            .paths = {{"model", fs::absolute(model)}, {"optimized", fs::absolute(optimized)}},
            .environment = {{"NETPARITY_PASS_LIST", passes != nullptr ? fs::absolute(list) : ""},
                            {"NETPARITY_SKIP_PASSES", absl::StrJoin(skipped_passes, ",")}},
            .timeout_seconds = timeout_seconds},
           [&] {
             Require(fs::exists(optimized), "wrote no file to {{optimized}}");
             WithContext("wrote a bad file",
                         [&] { onnx::ReadSource(optimized, Weights::kReleasable); });
           });
}

}  // namespace netparity
