#include "models/load.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <memory>
#include <set>

#include "formats/caffe2/import.h"
#include "formats/file.h"
#include "formats/lookalikes.h"
#include "formats/npy/collections.h"
#include "formats/onnx/import.h"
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

NamedTensors ReadSample(const fs::path& path) {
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

}  // namespace

ModelSource LoadSource(const std::string& name, const std::optional<fs::path>& init,
                       Weights weights) {
  const auto require_no_init = [&] {
    Require(!init, "{}: only a Caffe2 net takes an init net", name);
  };
  if (const BuiltInModel* built_in = FindBuiltInModel(name)) {
    require_no_init();
    return SourceOf(*built_in);
  }
  const fs::path path = ModelFile(name);
  const Format format = DetectFormat(path);
  if (format == Format::kCaffe2) return {ReadCaffe2(path, init)};
  require_no_init();
  if (format == Format::kOnnx) return onnx::ReadSource(path, weights);
  const std::string text = ReadFile(path);
  return SourceOf(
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

std::optional<fs::path> InitNetOf(const std::string& name,
                                  const std::optional<fs::path>& otherwise) {
  if (FindBuiltInModel(name) != nullptr || DetectFormat(ModelFile(name)) != Format::kCaffe2)
    return std::nullopt;
  const std::optional<fs::path> beside = InitNetBeside(ModelFile(name));
  return beside ? beside : otherwise;
}

ImportOptions WithInputsRead(const LoadOptions& options) {
  ImportOptions import = options.import;
  if (options.inputs) import.input_values.merge(ReadInputs(*options.inputs));
  return import;
}

void RequireInputsWereRead(const LoadOptions& options, const Model& model) {
  const bool has_none = model.inputs.empty() && model.fixed_inputs.empty();
  Require(!options.inputs || !has_none || model.graph.inputs().empty(),
          "{}: there are no inputs in it", options.inputs.value_or("").string());
}

Model LoadModel(const std::string& name, const LoadOptions& options) {
  const ImportOptions import = WithInputsRead(options);
  Model model = LoadSource(name, options.init, Weights::kHeld).blueprint(import);
  RequireInputsWereRead(options, model);
  return model;
}

std::vector<fs::path> SamplesIn(const fs::path& folder) {
  const auto holds_tensor = [](const fs::path& file) {
    return Extension(file) == ".npy" || Extension(file) == ".pb";
  };
  const auto entries = [](const fs::path& within) {
    std::error_code error;
    std::vector<fs::path> paths(fs::directory_iterator(within, error), {});
    std::erase_if(paths,
                  [](const fs::path& path) { return path.filename().string().starts_with('.'); });
    return paths;
  };
  std::vector<fs::path> samples = entries(folder);
  if (std::ranges::any_of(samples, holds_tensor)) return {};
  std::erase_if(samples, [&](const fs::path& path) {
    return Extension(path) != ".npz" && std::ranges::none_of(entries(path), holds_tensor);
  });
  std::ranges::sort(samples);
  return samples;
}

NamedTensors ReadInputs(const fs::path& path) {
  const std::vector<fs::path> samples = SamplesIn(path);
  return ReadSample(samples.empty() ? path : samples[0]);
}

}  // namespace netparity
