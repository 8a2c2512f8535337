#include "models/load.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <memory>
#include <ranges>
#include <set>

#include "formats/caffe2/import.h"
#include "formats/file.h"
#include "formats/lookalikes.h"
#include "formats/npy/collections.h"
#include "formats/onnx/import.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "graph/text/text.h"
#include "models/file_format.h"
#include "models/graph_blueprints.h"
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

std::vector<std::string> NamesOf(const Values& values) {
  const auto names = std::views::transform(values, &Value::name);
  return {names.begin(), names.end()};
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

Blueprint ReadCaffe2(const fs::path& path, const std::optional<fs::path>& given_init) {
  const auto predict = std::make_shared<const caffe2::Net>(caffe2::Net::Read(path));
  const bool reads_nothing = caffe2::NeededBlobs(*predict).empty();
  NamedTensors parameters;
  if (const std::optional<fs::path> init_path = given_init ? given_init : InitNetBeside(path)) {
    const caffe2::Net init = caffe2::Net::Read(*init_path);
    Require(!reads_nothing || caffe2::NeededBlobs(init).empty(),
            "the nets are the wrong way round: {} is an init net, and {} a predict net",
            path.string(), init_path->string());
    parameters = caffe2::RunFills(init);
  }
  return [=](const ImportOptions& options) {
    Model model = caffe2::ImportModel(*predict, parameters, options);
    if (reads_nothing)
      model.notes.emplace_back("the net reads nothing; if it is an init net, give it with --init");
    return model;
  };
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

}  // namespace

Blueprint LoadBlueprint(const std::string& name, const std::optional<fs::path>& init,
                        Weights weights) {
  const auto require_no_init = [&] {
    Require(!init, "{}: only a Caffe2 net takes an init net", name);
  };
  if (const BuiltInModel* built_in = FindBuiltInModel(name)) {
    require_no_init();
    return BlueprintOf(*built_in);
  }
  const fs::path path = ModelFile(name);
  const Format format = DetectFormat(path);
  if (format == Format::kCaffe2) return ReadCaffe2(path, init);
  require_no_init();
  if (format == Format::kOnnx) return onnx::ReadBlueprint(path, weights);
  const std::string text = ReadFile(path);
  return BlueprintOf(
      WithContext(path.string(), [&] { return ParseGraph(WithoutByteOrderMark(text)); }),
      path.string());
}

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
  if (!options.inputs) return LoadBlueprint(name, options.init, Weights::kHeld)(options.import);
  NamedTensors given = ReadInputs(*options.inputs);
  const bool is_empty = given.empty();
  options.import.input_values.merge(given);
  Model model = LoadBlueprint(name, options.init, Weights::kHeld)(options.import);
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
