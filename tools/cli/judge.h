// Puts a job to the check that its flags ask for.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "check/candidates/external_runtime.h"
#include "check/timing.h"
#include "formats/file.h"
#include "tools/cli/job.h"

namespace netparity::cli {

// With a progress bar that lasts as long as the options or a copy of them.
CheckOptions ChosenCheckOptions(const Flags& flags, const InputOptions& inputs);
ExternalRuntime ChosenRuntime(const Flags& flags);
// Throws if the command is tied to one model or one set of inputs.
void RequireAnyModelRuns(const Flags& flags);

// The job's model as an ONNX file, for other runtimes and for reducing. It is the user's own file
// where that holds just this model, since a fault may depend on how the file spells it.
class OnnxCopy {
 public:
  OnnxCopy(const Flags& flags, const Job& job);

  const std::filesystem::path& path() const { return path_; }
  // The sets of inputs to try, each with every input of the file, which may know it by its
  // ShortName. Starting another runtime is slow, so there are several only where the outputs are
  // too small for one to say much.
  const std::vector<NamedTensors>& input_sets() const { return input_sets_; }
  // The model's nodes that these nodes of the file stand for.
  std::vector<std::string> ModelNodes(const std::vector<std::string>& file_nodes) const;

 private:
  const Graph* model_;
  std::optional<TemporaryFolder> exported_;
  std::filesystem::path path_;
  std::vector<NamedTensors> input_sets_;
};

// Against whichever candidate the flags name. Compiles the job if that is needed.
CheckResult Judge(const Flags& flags, Job& job, int most_runs = CheckOptions().most_runs);

// The command as it was typed, with its seed.
std::string RepeatCommand(const Flags& flags);

// A check at one size.
struct CheckedJob {
  Job job;
  CheckResult result;
  // The command that does it again.
  std::string repeat;
  // None on a mismatch, since a wrong result is not timed, and for another file or runtime.
  std::optional<Timing> timing;
  std::vector<StepTiming> profile;
};

CheckedJob CheckThenTime(const Flags& flags, Job job, double seconds, bool profile);

}  // namespace netparity::cli
