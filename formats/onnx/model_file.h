#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "formats/model.h"
#include "formats/onnx/onnx.pb.h"
#include "formats/onnx/skeleton.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {

inline constexpr int64_t kOldestOpset = 1;
// The newest that the pinned onnx package knows.
inline constexpr int64_t kNewestOpset = 27;

// A parsed model, checked as far as that needs no shapes.
class ModelFile {
 public:
  explicit ModelFile(const std::filesystem::path& path);

  const wire::ModelProto& proto() const { return proto_; }
  const wire::GraphProto& graph() const { return proto_.graph(); }
  int64_t ir_version() const { return proto_.ir_version(); }

  // Reads the initializers and the tensors in attributes, in bodies and functions too. One that
  // cannot be read is an error only when it is asked for.
  void ReadTensors(Weights weights);

  // Loads those that are releasable, which would otherwise wait until they are needed.
  void ReadAhead() const;

  // Of any tensor in the file, once they are read. It is in a wide type.
  Tensor ValueOf(const wire::TensorProto& proto) const;

 private:
  using Files = std::map<std::filesystem::path, std::shared_ptr<const OpenFile>>;

  Tensor ReadInitializer(int index, Weights weights, Files& files) const;
  void Keep(wire::TensorProto& proto, const std::function<Tensor()>& read);
  void ReadAttributes(google::protobuf::RepeatedPtrField<wire::AttributeProto>& attributes);

  wire::ModelProto proto_;
  std::filesystem::path folder_;
  // Until all tensors are read.
  std::shared_ptr<const OpenFile> file_;
  std::vector<std::optional<Extent>> raw_data_;

  std::unordered_map<const wire::TensorProto*, std::variant<Tensor, Error>> tensors_;
  // The indices of initializers that nothing reads. They are read only if they are asked for.
  std::unordered_map<const wire::TensorProto*, int> unused_;
};

}  // namespace netparity::onnx
