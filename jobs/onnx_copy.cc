#include "jobs/onnx_copy.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "check/candidates/candidates.h"
#include "formats/file_names.h"
#include "formats/onnx/export/export.h"
#include "formats/onnx/import.h"
#include "formats/onnx/text_forms.h"
#include "graph/analysis/extract.h"
#include "models/load.h"

namespace netparity::jobs {
namespace {

// Whether a command could name a file after each input and output.
bool HasShortNames(const Model& model) {
  const auto is_short = [](const std::string& name) { return ShortName(name) == name; };
  return std::ranges::all_of(model.graph.inputs(), is_short, &Value::name) &&
         std::ranges::all_of(model.graph.outputs(), is_short, &GraphOutput::name) &&
         std::ranges::all_of(std::views::keys(model.fixed_inputs), is_short);
}

}  // namespace

OnnxCopy::OnnxCopy(const Job& job) : model_(&job.model.graph) {
  const size_t input_count =
      model_->inputs().size() -
      (job.model.draws.empty() ? 0
                               : std::ranges::count(model_->inputs(), kRandomSeed, &Value::name));
  const std::optional<std::filesystem::path> own =
      job.request.model.empty() ? std::nullopt : OnnxFileOf(job.request.model);
  // An initializer that was named as an input is none in the file.
  if (own && !job.request.live_weights &&
      (job.model.draws.empty() || job.request.other_runtime() == nullptr) &&
      job.request.load.import.extra_outputs.empty() && HasShortNames(job.model) &&
      onnx::InputNames(*own).size() == input_count + job.model.fixed_inputs.size()) {
    path_ = *own;
    if (onnx::IsTextModel(*own))
      onnx::SaveTextAsBinary(*own, path_ = binary_.emplace().path() / "model.onnx");
    fixed_inputs_ = job.model.fixed_inputs;
  } else {
    path_ = exported_.emplace().path() / "model.onnx";
    onnx::ExportModel(*model_, path_, onnx::Naming::kShort);
  }
}

std::vector<NamedTensors> OnnxCopy::InputSets(const InputOptions& options) const {
  const bool generates = options.given.size() < model_->inputs().size();
  std::vector<NamedTensors> sets(generates ? RunCount(*model_, {.most_runs = 8}) : 1);
  for (size_t run = 0; run < sets.size(); ++run)
    sets[run] = Completed(MakeInputs(*model_, options, run));
  return sets;
}

NamedTensors OnnxCopy::Completed(NamedTensors inputs) const {
  inputs.insert(fixed_inputs_.begin(), fixed_inputs_.end());
  return inputs;
}

std::vector<std::string> OnnxCopy::ModelNodes(const std::vector<std::string>& file_nodes) const {
  if (!exported_) return file_nodes;
  std::map<std::string, Nodes> by_name;
  for (const Node* node : ComputedNodes(*model_))
    by_name[fmt::format("{}", fmt::join(node->sources(), "+"))].push_back(node);
  Nodes nodes;
  for (const std::string& name : file_nodes) {
    // A node that took several to spell gave them its name, with #2, #3... behind it.
    const auto found =
        by_name.find(by_name.contains(name) ? name : name.substr(0, name.rfind('#')));
    if (found != by_name.end()) nodes.push_back(found->second[0]);
  }
  return SourcesOf(nodes);
}

}  // namespace netparity::jobs
