// Whatever a user may name as a model, or as its inputs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/caffe2/net.h"
#include "formats/model.h"

namespace netparity {

struct LoadOptions {
  ImportOptions import;
  // A Caffe2 init net. By default, the file beside the predict net with "init_net" in its name
  // where that has "predict_net".
  std::optional<std::filesystem::path> init;
  // As ReadInputs takes it. It adds to `import.input_values`.
  std::optional<std::filesystem::path> inputs;
};

// `name` is a built-in model, an ONNX file, a Caffe2 predict net, a graph in our text form, or a
// folder that holds one. A built-in name wins over a file; ./name means the file.
Model LoadModel(const std::string& name, const LoadOptions& options = {});
// The same for any sizes.
ModelSource LoadSource(const std::string& name, const std::optional<std::filesystem::path>& init,
                       Weights weights);
// The options for importing, with the values that `options.inputs` holds.
ImportOptions WithInputsRead(const LoadOptions& options);
// Throws if it held none, although the model takes some.
void RequireInputsWereRead(const LoadOptions& options, const Model& model);

// For a Caffe2 net, the init net beside it, or else `otherwise`. None for any other model.
std::optional<std::filesystem::path> InitNetOf(
    const std::string& name, const std::optional<std::filesystem::path>& otherwise);

// The model's own file and the init net beside it, as far as they exist.
std::vector<std::filesystem::path> FilesOf(const std::string& name);

// The nets that a model's name stands for, if it is a Caffe2 model.
std::optional<caffe2::NetPair> Caffe2NetsOf(const std::string& name,
                                            const std::optional<std::filesystem::path>& init);

// The ONNX file that a model's name stands for, if it stands for one.
std::optional<std::filesystem::path> OnnxFileOf(const std::string& name);

// If it is a folder of many samples, those in order. Each is an .npz or a folder, and ReadInputs
// takes the first for the whole.
std::vector<std::filesystem::path> SamplesIn(const std::filesystem::path& folder);

// A folder of <name>.npy or input_N.pb, an .npz, one such file, or a Caffe2 net of fills.
NamedTensors ReadInputs(const std::filesystem::path& path);

}  // namespace netparity
