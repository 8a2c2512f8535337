#include "formats/file.h"
#include "formats/onnx/import.h"
#include "formats/onnx/onnx.pb.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {

std::pair<std::string, Tensor> ReadTensor(const std::filesystem::path& path) {
  const std::string bytes = ReadFile(path);
  return WithContext(path.string(), [&] {
    wire::TensorProto proto;
    // A sequence or an optional parses too, into fields of other types.
    Require(proto.ParseFromString(bytes) && proto.unknown_fields().empty() && proto.has_data_type(),
            "this is not an ONNX tensor");
    return std::pair(proto.name(), ToTensor(proto, path.parent_path()));
  });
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
