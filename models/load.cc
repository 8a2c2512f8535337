#include "models/load.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "formats/caffe2/import.h"
#include "formats/file.h"
#include "formats/lookalikes.h"
#include "formats/npy/collections.h"
#include "formats/onnx/import.h"
#include "graph/analysis/extract.h"
#include "graph/analysis/verifier.h"
#include "graph/error.h"
#include "graph/text/text.h"
#include "models/file_format.h"
#include "models/models.h"

namespace netparity {
namespace {

namespace fs = std::filesystem;

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

bool IsFolder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

// A name that is written again becomes name#2, name#3...
Value LastWrite(const Graph& graph, const std::string& name) {
  if (const std::optional<Value> output = graph.FindOutput(name)) return *output;
  std::optional<Value> last = graph.FindValue(name);
  if (!last) Fail("nothing produces the output {}", name);
  for (int write = 2; const auto later = graph.FindValue(fmt::format("{}#{}", name, write));
       ++write) {
    last = later;
  }
  return *last;
}

std::vector<std::string> NamesOf(const Values& values) {
  const auto names = std::views::transform(values, &Value::name);
  return {names.begin(), names.end()};
}

Model FromGraph(Graph graph, ImportOptions options) {
  for (const std::string& name : options.extra_outputs)
    graph.AddOutput(name, LastWrite(graph, name));
  Verify(graph);
  Model model{.graph = std::move(graph)};
  for (const Node* node : ComputedNodes(model.graph)) {
    if (node->sources().size() == 1)
      model.operator_types.emplace(node->sources()[0], OpSummary(node->op()));
  }
  NameGivenValues(NamesOf(model.graph.inputs()), options.input_values, model.notes);
  AcceptInputs(options, model);
  return model;
}

Model LoadBuiltIn(const BuiltInModel& built_in, ImportOptions options) {
  std::vector<std::string> none;
  NameGivenValues({"data"}, options.input_values, none);
  std::optional<int64_t> batch;
  for (const auto& [name, extent] : options.dims) {
    Require(name == "batch", "there is no dimension {}, only batch", name);
    batch = extent;
  }
  const Shape given = options.ShapeOf("data").value_or(Shape());
  return FromGraph(built_in.build(batch.value_or(given.empty() ? 1 : given[0])), options);
}

Model LoadText(const std::string& text, const ImportOptions& options) {
  if (!options.dims.empty()) Fail("a graph has no dimension {}", options.dims.begin()->first);
  return FromGraph(ParseGraph(WithoutByteOrderMark(text)), options);
}

// The file of that name, or else one whose name differs only in case.
std::optional<fs::path> FindIn(const fs::path& folder, const std::string& name) {
  if (Exists(folder / name)) return folder / name;
  std::error_code error;
  std::set<fs::path> found;
  for (const fs::path& entry : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
    if (absl::EqualsIgnoreCase(entry.filename().string(), name))
      found.insert(folder / entry.filename());
  }
  return found.empty() ? std::nullopt : std::optional(*found.begin());
}

std::optional<fs::path> InitNetBeside(const fs::path& predict) {
  constexpr std::string_view kPredict = "predict_net";
  const std::string name = predict.filename().string();
  const size_t at = absl::AsciiStrToLower(name).rfind(kPredict);
  if (at == std::string::npos) return std::nullopt;
  // The first model zoo called it exec_net.
  for (const char* word : {"init_net", "exec_net"}) {
    fs::path init = std::string(name).replace(at, kPredict.size(), word);
    for (const fs::path& extension : {predict.extension(), fs::path(".pb"), fs::path(".pbtxt")}) {
      if (auto found = FindIn(predict.parent_path(), init.replace_extension(extension)))
        return found;
    }
  }
  return std::nullopt;
}

Model LoadCaffe2(const fs::path& path, const LoadOptions& options) {
  const caffe2::Net predict = caffe2::Net::Read(path);
  const bool reads_nothing = caffe2::NeededBlobs(predict).empty();
  NamedTensors parameters;
  if (const std::optional<fs::path> init_path = options.init ? options.init : InitNetBeside(path)) {
    const caffe2::Net init = caffe2::Net::Read(*init_path);
    Require(!reads_nothing || caffe2::NeededBlobs(init).empty(),
            "the nets are the wrong way round: {} is an init net, and {} a predict net",
            path.string(), init_path->string());
    parameters = caffe2::RunFills(init);
  }
  Model model = caffe2::ImportModel(predict, parameters, options.import);
  if (reads_nothing)
    model.notes.emplace_back("the net reads nothing; if it is an init net, give it with --init");
  return model;
}

std::optional<fs::path> ModelFileIn(const fs::path& folder) {
  for (const char* name :
       {"model.onnx", "predict_net.pb", "predict_net.pbtxt", "model", "predict_net"}) {
    std::optional<fs::path> found = FindIn(folder, name);
    if (found && !IsFolder(*found)) return found;
  }
  return std::nullopt;
}

fs::path ModelFile(const fs::path& path) {
  Require(Exists(path), "{}: no such file, folder or built-in model (see `netparity list models`)",
          path.string());
  const std::optional<fs::path> file = IsFolder(path) ? ModelFileIn(path) : path;
  Require(file.has_value(),
          "{}: the folder holds no model.onnx, predict_net.pb or predict_net.pbtxt", path.string());
  return *file;
}

std::vector<std::string> InputNamesOf(const std::string& name, const LoadOptions& options,
                                      const std::vector<std::string>& known) {
  if (const std::optional<fs::path> file = OnnxFileOf(name)) return onnx::InputNames(*file);
  if (FindBuiltInModel(name) != nullptr) return {"data"};
  if (DetectFormat(ModelFile(name)) == Format::kGraphText)
    return NamesOf(LoadModel(name).graph.inputs());
  std::vector<std::string> needed = caffe2::NeededBlobs(caffe2::Net::Read(ModelFile(name)));
  const NamedTensors filled =
      options.init ? caffe2::RunFills(caffe2::Net::Read(*options.init)) : NamedTensors();
  std::erase_if(needed, [&](const std::string& blob) {
    return filled.contains(blob) && std::ranges::count(known, blob) == 0;
  });
  return needed;
}

// For each of their names, ours. Names that both have pair up, and the rest pair up in order.
std::map<std::string, std::string> PairNames(std::vector<std::string> theirs,
                                             std::vector<std::string> ours) {
  std::map<std::string, std::string> pairs;
  for (const std::string& name : theirs) {
    if (std::erase(ours, name) > 0) pairs.emplace(name, name);
  }
  std::erase_if(theirs, [&](const std::string& name) { return pairs.contains(name); });
  for (size_t i = 0; i < theirs.size() && theirs.size() == ours.size(); ++i)
    pairs.emplace(theirs[i], ours[i]);
  return pairs;
}

Model LoadWithValues(const std::string& name, const LoadOptions& options) {
  const auto require_no_init = [&] {
    Require(!options.init, "{}: only a Caffe2 net takes an init net", name);
  };
  if (const BuiltInModel* built_in = FindBuiltInModel(name)) {
    require_no_init();
    return WithContext(name, [&] { return LoadBuiltIn(*built_in, options.import); });
  }
  const fs::path path = ModelFile(name);
  const Format format = DetectFormat(path);
  if (format == Format::kCaffe2) return LoadCaffe2(path, options);
  require_no_init();
  if (format == Format::kOnnx) return onnx::ImportModel(path, options.import);
  const std::string text = ReadFile(path);
  return WithContext(path.string(), [&] { return LoadText(text, options.import); });
}

}  // namespace

std::vector<fs::path> FilesOf(const std::string& name) {
  if (FindBuiltInModel(name) != nullptr || !Exists(name)) return {};
  const std::optional<fs::path> file = IsFolder(name) ? ModelFileIn(name) : fs::path(name);
  if (!file) return {};
  const std::optional<fs::path> init = InitNetBeside(*file);
  return init ? std::vector{*file, *init} : std::vector{*file};
}

std::optional<fs::path> OnnxFileOf(const std::string& name) {
  if (FindBuiltInModel(name) != nullptr) return std::nullopt;
  const fs::path path = ModelFile(name);
  return DetectFormat(path) == Format::kOnnx ? std::optional(path) : std::nullopt;
}

std::optional<caffe2::NetPair> Caffe2NetsOf(const std::string& name,
                                            const std::optional<fs::path>& init) {
  if (FindBuiltInModel(name) != nullptr || DetectFormat(ModelFile(name)) != Format::kCaffe2)
    return std::nullopt;
  const std::optional<fs::path> fills = init ? init : InitNetBeside(ModelFile(name));
  return caffe2::NetPair{caffe2::Net::Read(ModelFile(name)),
                         fills ? std::optional(caffe2::Net::Read(*fills)) : std::nullopt};
}

Model LoadCandidate(const std::string& name, const Model& model, const LoadOptions& options) {
  LoadOptions own = {.import = {.extra_outputs = options.import.extra_outputs}};
  if (FindBuiltInModel(name) == nullptr && DetectFormat(ModelFile(name)) == Format::kCaffe2) {
    own.init = InitNetBeside(ModelFile(name));
    if (!own.init) own.init = options.init;
  }
  NamedTensors given = model.fixed_inputs;
  std::vector<std::string> ours = NamesOf(model.graph.inputs());
  for (const auto& [input, value] : given) ours.push_back(input);
  for (const Value input : model.graph.inputs())
    given.emplace(input.name(), Tensor::Filled(input.type(), 0));

  const std::vector<std::string> theirs = InputNamesOf(name, own, ours);
  std::map<std::string, std::string> inputs = PairNames(theirs, ours);
  if (inputs.size() < theirs.size()) {
    // Exporters and optimisers drop inputs that nothing reads.
    std::vector<std::string> read = ours;
    for (const Value input : model.graph.inputs()) {
      if (input.use_count() == 0 && !inputs.contains(input.name())) std::erase(read, input.name());
    }
    inputs = PairNames(theirs, read);
  }
  for (const std::string& input : theirs) {
    Require(inputs.contains(input), "{}: its input {} is none of the model's: {}", name, input,
            fmt::join(ours, ", "));
    own.import.input_values.emplace(input, given.at(inputs.at(input)));
  }
  Model candidate = LoadModel(name, own);
  for (const auto& [input, value] : candidate.fixed_inputs) {
    if (!model.fixed_inputs.contains(inputs.at(input)))
      FailUnsupported("{}: its shapes depend on the values of {}, and the model's do not", name,
                      input);
  }
  for (const auto& [input, value] : candidate.inputs) {
    Require(value.dtype() == given.at(inputs.at(input)).dtype(),
            "{}: its input {} is {}, and the model's is {}", name, input, value.dtype(),
            given.at(inputs.at(input)).dtype());
  }

  const auto output_names = [](const Graph& graph) {
    const auto names = std::views::transform(graph.outputs(), &GraphOutput::name);
    return std::vector<std::string>(names.begin(), names.end());
  };
  const std::map<std::string, std::string> outputs =
      PairNames(output_names(candidate.graph), output_names(model.graph));
  const auto is_same = [](const auto& pair) { return pair.first == pair.second; };
  if (std::ranges::all_of(inputs, is_same) && std::ranges::all_of(outputs, is_same))
    return candidate;
  std::vector<GraphOutput> renamed = candidate.graph.outputs();
  for (GraphOutput& output : renamed) {
    if (outputs.contains(output.name)) output.name = outputs.at(output.name);
  }
  candidate.graph = Extract(ComputedNodes(candidate.graph), renamed, inputs);
  return candidate;
}

Model LoadModel(const std::string& name, LoadOptions options) {
  if (!options.inputs) return LoadWithValues(name, options);
  NamedTensors given = ReadInputs(*options.inputs);
  const bool is_empty = given.empty();
  options.import.input_values.merge(given);
  Model model = LoadWithValues(name, options);
  Require(!is_empty || model.graph.inputs().empty(), "{}: there are no inputs in it",
          options.inputs->string());
  return model;
}

NamedTensors ReadInputs(const fs::path& path) {
  if (IsFolder(path)) {
    const NamedTensors arrays = ReadNpyFolder(path);
    return arrays.empty() ? onnx::ReadTestData(path) : arrays;
  }
  RequireRereadable(path);
  const std::string head = ReadFile(path, 4096);
  if (head.starts_with("PK")) return ReadNpz(path);
  if (head.starts_with("\x93NUMPY") || Extension(path) == ".npy") return {ReadNpyFile(path)};
  WithContext(path.string(), [&] { RefuseLookalikes(head); });
  if (const std::optional<NamedTensors> tensor = onnx::ReadInputTensor(path)) return *tensor;
  Require(
      IsCaffe2Net(path),
      "{}: this is not an .npy, an .npz, an ONNX tensor or a Caffe2 net of fills, which are the "
      "files of inputs that netparity reads",
      path.string());
  return caffe2::RunFills(caffe2::Net::Read(path));
}

}  // namespace netparity
