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

inline constexpr int64_t kOldestOpset = 7;
// The newest that the pinned onnx package knows.
inline constexpr int64_t kNewestOpset = 27;

// A parsed model, checked as far as that needs no shapes.
class ModelFile {
 public:
  explicit ModelFile(const std::filesystem::path& path);

  const wire::GraphProto& graph() const { return proto_.graph(); }
  int64_t ir_version() const { return proto_.ir_version(); }
  // Of the standard operators.
  int64_t Opset() const;

  // In the file's order. An unnamed node goes by its first output, and repeats by t#2, t#3...
  std::vector<std::string> NodeNames() const;

  // The indices of the nodes, each after those that it reads, and otherwise as in the file.
  std::vector<int> NodeOrder() const;

  // Reads the initializers and the tensors in attributes. One that cannot be read is an error only
  // when it is asked for.
  void ReadTensors(Weights weights);

  // These two follow ReadTensors. The first gives none if there is no initializer of that name.
  std::optional<Tensor> Initializer(const std::string& name) const;
  Tensor ValueOf(const wire::TensorProto& proto) const;
  bool IsNarrowInitializer(const std::string& name) const;

 private:
  using Files = std::map<std::filesystem::path, std::shared_ptr<const OpenFile>>;

  Tensor ReadInitializer(int index, Weights weights, Files& files) const;

  wire::ModelProto proto_;
  std::filesystem::path folder_;
  // Until all tensors are read.
  std::shared_ptr<const OpenFile> file_;
  std::vector<std::optional<Extent>> raw_data_;
  std::unordered_map<std::string, const wire::TensorProto*> initializers_;
  std::unordered_map<const wire::TensorProto*, std::variant<Tensor, Error>> tensors_;
  // The indices of initializers that nothing reads. They are read only if they are asked for.
  std::unordered_map<const wire::TensorProto*, int> unused_;
};

bool IsStandardDomain(const std::string& domain);

}  // namespace netparity::onnx
