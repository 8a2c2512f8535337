#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "formats/file.h"
#include "formats/onnx/import.h"
#include "formats/onnx/onnx.pb.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

std::optional<std::pair<std::string, Tensor>> ReadIfTensor(const std::filesystem::path& path) {
  wire::TensorProto proto;
  // A sequence or an optional parses too, into fields of other types.
  if (!proto.ParseFromString(ReadFile(path)) || !proto.unknown_fields().empty() ||
      !proto.has_data_type())
    return std::nullopt;
  return WithContext(path.string(),
                     [&] { return std::pair(proto.name(), ToTensor(proto, path.parent_path())); });
}

}  // namespace

std::pair<std::string, Tensor> ReadTensor(const std::filesystem::path& path) {
  const auto tensor = ReadIfTensor(path);
  Require(tensor.has_value(), "{}: this is not an ONNX tensor", path.string());
  return *tensor;
}

std::optional<NamedTensors> ReadInputTensor(const std::filesystem::path& path) {
  const auto tensor = ReadIfTensor(path);
  if (!tensor) return std::nullopt;
  size_t position = 0;
  if (!absl::SimpleAtoi(absl::StripPrefix(path.stem().string(), "input_"), &position)) position = 0;
  return NamedTensors{
      {tensor->first.empty() ? fmt::format("#{}", position) : tensor->first, tensor->second}};
}

NamedTensors ReadTestData(const std::filesystem::path& folder) {
  NamedTensors tensors;
  for (size_t index = 0;; ++index) {
    const std::filesystem::path path = folder / fmt::format("input_{}.pb", index);
    std::error_code error;
    if (!std::filesystem::exists(path, error)) return tensors;
    auto [name, tensor] = ReadTensor(path);
    if (name.empty()) name = fmt::format("#{}", index);
    Require(tensors.emplace(name, tensor).second, "{}: an earlier file holds {} too", path.string(),
            name);
  }
}

}  // namespace netparity::onnx
