#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "check/candidates/candidates.h"
#include "check/check.h"
#include "formats/onnx/export/export.h"
#include "graph/error.h"
#include "graph/text/text.h"
#include "models/file_format.h"
#include "models/load.h"
#include "rewrite/netdef/transformer.h"
#include "rewrite/rewrite_counts.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/destinations.h"
#include "tools/cli/reports/findings.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

namespace fs = std::filesystem;

struct Destination {
  Format format;
  fs::path folder;
  // The file to load it by.
  fs::path file;
};

Destination ChooseDestination(const Flags& flags) {
  const fs::path out = flags.outputs;
  const std::string extension = Extension(out);
  const fs::path parent = fs::absolute(out).parent_path();
  Require(extension != ".pb" && extension != ".pbtxt",
          "-o {}: a Caffe2 model is two nets, so it takes a folder", flags.outputs);
  const bool is_text = extension == ".txt" || extension == ".graph";
  Require(!flags.format || (!is_text && (extension != ".onnx" || flags.format == "onnx")),
          "-o {} names another format than --format {}", flags.outputs, flags.format.value_or(""));
  if (extension == ".onnx") return {Format::kOnnx, parent, out.filename()};
  if (is_text) return {Format::kGraphText, parent, out.filename()};
  if (flags.format ? flags.format == "onnx" : OnnxFileOf(flags.model).has_value())
    return {Format::kOnnx, out, "model.onnx"};
  Require(!fs::exists(out / "model.onnx"), "-o {}: its model.onnx would hide the Caffe2 nets",
          flags.outputs);
  return {Format::kCaffe2, out, "predict_net.pb"};
}

// None, with a word on why, if the nets cannot be run.
std::optional<Job> LoadIfPossible(const Flags& flags, const caffe2::NetPair& nets) {
  try {
    return LoadJob(flags, OnlySize(flags), DefaultWeights::kGiven);
  } catch (const Error& error) {
    const bool has_all = nets.init && (flags.inputs || !flags.input_shapes.empty());
    if (has_all && error.kind() != ErrorKind::kUnsupported) throw;
    PrintField("verdict", fmt::format("not checked: {}", error.what()));
    return std::nullopt;
  }
}

// Rewrites the graph and saves it. Gives a result only if a pass is wrong.
std::optional<CheckResult> SaveGraph(const Job& job, const RewriteOptions& options, Format format,
                                     const fs::path& file) {
  const Rewritten rewritten = Rewrite(job.model.graph, options);
  std::string_view label = "rewrote";
  for (const auto& [pass, count] : RewriteCounts(rewritten.decisions))
    PrintField(std::exchange(label, ""), fmt::format("{} by {}", Counted(count, "site"), pass));

  CheckResult result;
  CheckRewrites(job.model.graph, rewritten.graph, options, rewritten.decisions,
                MakeInputs(job.model.graph, job.inputs), result);
  result.Conclude();
  if (result.blame) return result;
  if (format == Format::kOnnx) onnx::ExportModel(rewritten.graph, file);
  if (format == Format::kGraphText) WriteFile(file, PrintGraph(rewritten.graph));
  if (format == Format::kCaffe2) caffe2::ToNets(rewritten.graph).Write(file.parent_path());
  return std::nullopt;
}

// What is checked is the file as it will be read, not the graph that it was made from.
CheckResult CheckSaved(const Flags& flags, const Job& job, const fs::path& file) {
  const Graph saved = LoadCandidate(file, job.model).graph;
  return CheckGraph(job.model.graph, saved, Compile(saved), ChosenCheckOptions(flags, job.inputs));
}

// A model may be rewritten in place, unless the result is less than the model was.
void RequireNothingLost(const Flags& flags, const Destination& destination, bool is_specialized) {
  std::vector<fs::path> targets = {destination.file, destination.file.string() + ".data"};
  if (destination.format == Format::kCaffe2)
    targets.insert(targets.end(), {"predict_net.pbtxt", "init_net.pb"});
  for (const fs::path& name : targets) {
    const fs::path target = destination.folder / name;
    RequireSparesInputs(flags, "-o", target);
    if (!IsPartOfModel(flags, target)) continue;
    Require(flags.weights != "live",
            "-o would overwrite {} and lose its weights; give it another name", target.string());
    Require(!is_specialized,
            "-o would overwrite {} with a model that takes only these sizes; give it another name",
            target.string());
  }
}

}  // namespace

ExitStatus RewriteCommand(const Flags& flags) {
  RewriteOptions options = Configure(flags).rewrite;
  options.only_listed = true;
  const std::vector<const Pass*> passes = ChoosePasses(options);
  const Destination destination = ChooseDestination(flags);
  const TemporaryFolder scratch;
  const fs::path file = scratch.path() / destination.file;

  const bool is_plain = destination.format == Format::kCaffe2 && flags.weights != "live" &&
                        flags.extra_outputs.empty() &&
                        std::ranges::all_of(passes, caffe2::IsPlainTransform, &Pass::name);
  std::optional<caffe2::NetPair> nets =
      is_plain ? Caffe2NetsOf(flags.model, flags.init) : std::nullopt;
  std::optional<Job> job =
      nets ? LoadIfPossible(flags, *nets) : LoadJob(flags, OnlySize(flags), DefaultWeights::kGiven);
  RequireNothingLost(flags, destination, job && job->model.is_specialized);
  if (job) PrintSummary(*job);
  std::optional<CheckResult> result;
  if (nets) {
    for (const Pass* pass : passes) nets = caffe2::Transform(pass->name, *nets);
    nets->Write(scratch.path());
  } else {
    result = WithContext(flags.model,
                         [&] { return SaveGraph(job.value(), options, destination.format, file); });
  }
  if (job) {
    if (!result) result = CheckSaved(flags, *job, file);
    const CheckedJob checked = {*std::move(job), *result, RepeatCommand(flags)};
    PrintFields(VerdictFields(checked));
    if (result->blame) {
      PrintField("saved", "nothing");
      return kMismatch;
    }
  }
  WriteFolder(destination.folder,
              [&](const fs::path& staging) { fs::copy(scratch.path(), staging); });
  PrintField("saved", flags.outputs);
  return kDone;
}

}  // namespace netparity::cli
