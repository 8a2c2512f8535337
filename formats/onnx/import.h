// ONNX models as graphs, specialised for concrete input shapes.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/model.h"

namespace netparity::onnx {

// An input whose values decide a shape becomes a constant, with a note.
ModelSource ReadSource(const std::filesystem::path& path, Weights weights);
// For one set of sizes.
Model ImportModel(const std::filesystem::path& path, const ImportOptions& options = {});

// Of those that have no initializer, in order.
std::vector<std::string> InputNames(const std::filesystem::path& path);

// A file that holds one TensorProto, with that tensor's name.
std::pair<std::string, Tensor> ReadTensor(const std::filesystem::path& path);

// None if it holds something else. Without a name of its own, input_N.pb gives "#N", and any other
// file "#0".
std::optional<NamedTensors> ReadInputTensor(const std::filesystem::path& path);

// The files input_N.pb of a test_data_set_N folder, each under its own name, or else "#N".
NamedTensors ReadTestData(const std::filesystem::path& folder);

// The operator types that can be imported, sorted.
std::vector<std::string_view> OperatorTypes();

}  // namespace netparity::onnx
