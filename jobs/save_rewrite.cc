#include "jobs/save_rewrite.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "check/check.h"
#include "check/paths/follow.h"
#include "check/search/search.h"
#include "formats/file.h"
#include "formats/onnx/export/export.h"
#include "graph/error.h"
#include "graph/text/text.h"
#include "jobs/destinations.h"
#include "models/candidate.h"
#include "models/load.h"
#include "rewrite/netdef/transformer.h"
#include "rewrite/rewrite_counts.h"

namespace netparity::jobs {
namespace {

namespace fs = std::filesystem;

struct Destination {
  Format format;
  fs::path folder;
  // The file to load it by.
  fs::path file;
};

Destination ChooseDestination(const Request& request, const fs::path& out,
                              std::optional<Format> format) {
  const std::string extension = Extension(out);
  const fs::path parent = fs::absolute(out).parent_path();
  Require(extension != ".pb" && extension != ".pbtxt",
          "-o {}: a Caffe2 model is two nets, so it takes a folder", out.string());
  const bool is_text = extension == ".txt" || extension == ".graph";
  Require(!format || (!is_text && (extension != ".onnx" || format == Format::kOnnx)),
          "-o {} names another format than --format {}", out.string(),
          format == Format::kOnnx ? "onnx" : "caffe2");
  if (extension == ".onnx") return {Format::kOnnx, parent, out.filename()};
  if (is_text) return {Format::kGraphText, parent, out.filename()};
  if (format ? format == Format::kOnnx : OnnxFileOf(request.model).has_value())
    return {Format::kOnnx, out, "model.onnx"};
  Require(!fs::exists(out / "model.onnx"), "-o {}: its model.onnx would hide the Caffe2 nets",
          out.string());
  return {Format::kCaffe2, out, "predict_net.pb"};
}

// None, with a word on why, if the nets cannot be run.
std::optional<Job> LoadIfPossible(const Request& request, const caffe2::NetPair& nets,
                                  std::string& why_not) {
  try {
    return LoadJob(request);
  } catch (const Error& error) {
    const bool has_all =
        nets.init && (request.load.inputs || !request.load.import.input_shapes.empty());
    if (has_all && error.kind() != ErrorKind::kUnsupported) throw;
    why_not = error.what();
    return std::nullopt;
  }
}

// Rewrites the graph and saves it. Gives a result only if a pass is wrong.
std::optional<CheckResult> SaveGraph(const Job& job, const RewriteOptions& options, Format format,
                                     const fs::path& file, std::map<std::string, int>& counts) {
  const Rewritten rewritten = Rewrite(job.model.graph, options);
  counts = RewriteCounts(rewritten.decisions);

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
CheckResult CheckSaved(const Job& job, const fs::path& file) {
  CheckOptions options = CheckOptionsOf(job);
  // ONNX selects boxes only into a list of their own length, which gives the file a path.
  Path path;
  const auto follow = [&](const Blueprint& blueprint, const ImportOptions& import,
                          const CandidateSource::InputPairs& pairs) {
    const auto draw = [&](const Graph& /*graph*/, const NamedTensors& /*given*/, Value input) {
      const std::string& name = pairs.at(input.name());
      const Tensor value = MakeInputs(job.model.graph, options.inputs).at(name);
      return options.inputs.given.emplace(name, value).first->second;
    };
    return Follow(blueprint, import, {draw}, path);
  };
  const Graph saved = CandidateSource(file, {}).For(job.model, nullptr, follow).graph;
  if (!path.inputs.empty()) options.most_runs = 1;
  // The file has one size, and our own passes made it.
  constexpr double kEffort = 0.1;
  return search::Search(search::FileContest(
                            job.model.graph, saved, [&] { return Compile(saved); },
                            /*runs_on_reference=*/true, options),
                        search::Opponent::kFile,
                        {kEffort, job.sources->assumptions, options.tolerance, options.progress});
}

// A model may be rewritten in place, unless the result is less than the model was.
void RequireNothingLost(const Request& request, const Destination& destination,
                        bool is_specialized) {
  std::vector<fs::path> targets = {destination.file, destination.file.string() + ".data"};
  if (destination.format == Format::kCaffe2)
    targets.insert(targets.end(), {"predict_net.pbtxt", "init_net.pb"});
  for (const fs::path& name : targets) {
    const fs::path target = destination.folder / name;
    RequireSparesInputs(request, "-o", target);
    if (!IsPartOfModel(request, target)) continue;
    Require(!request.live_weights,
            "-o would overwrite {} and lose its weights; give it another name", target.string());
    Require(!is_specialized,
            "-o would overwrite {} with a model that takes only these sizes; give it another name",
            target.string());
  }
}

}  // namespace

SavedRewrite SaveRewrite(Request request, const fs::path& out, std::optional<Format> format) {
  // What is saved has one path.
  request.follows_paths = false;
  RequireConsistent(request);
  RewriteOptions options = request.compile.rewrite;
  options.only_listed = true;
  const std::vector<const Pass*> passes = ChoosePasses(options);
  const Destination destination = ChooseDestination(request, out, format);
  const TemporaryFolder scratch;
  const fs::path file = scratch.path() / destination.file;

  const bool is_plain = destination.format == Format::kCaffe2 && !request.live_weights &&
                        request.load.import.extra_outputs.empty() &&
                        std::ranges::all_of(passes, caffe2::IsPlainTransform, &Pass::name);
  std::optional<caffe2::NetPair> nets =
      is_plain ? Caffe2NetsOf(request.model, request.load.init) : std::nullopt;
  SavedRewrite saved;
  std::optional<Job> job =
      nets ? LoadIfPossible(request, *nets, saved.unchecked_because) : LoadJob(request);
  RequireNothingLost(request, destination, job && job->model.is_specialized);
  std::optional<CheckResult> result;
  if (nets) {
    for (const Pass* pass : passes) nets = caffe2::Transform(pass->name, *nets);
    nets->Write(scratch.path());
  } else {
    result = WithContext(request.model, [&] {
      return SaveGraph(job.value(), options, destination.format, file, saved.counts);
    });
  }
  if (job) {
    if (!result) result = CheckSaved(*job, file);
    saved.checked = {*std::move(job), *result};
    if (result->blame) return saved;
  }
  WriteFolder(destination.folder,
              [&](const fs::path& staging) { fs::copy(scratch.path(), staging); });
  return saved;
}

}  // namespace netparity::jobs
