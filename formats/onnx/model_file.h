#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/onnx/onnx.pb.h"
#include "formats/onnx/tensors.h"

namespace netparity::onnx {

inline constexpr int64_t kOldestOpset = 7;
// The newest that the pinned onnx package knows.
inline constexpr int64_t kNewestOpset = 27;

// A parsed model, checked as far as that needs no shapes.
class ModelFile {
 public:
  explicit ModelFile(const std::filesystem::path& path);

  const wire::GraphProto& graph() const { return proto_.graph(); }
  const std::filesystem::path& folder() const { return folder_; }
  // Of the standard operators.
  int64_t Opset() const;

  // In the file's order. An unnamed node goes by its first output, and repeats by t#2, t#3...
  std::vector<std::string> NodeNames() const;

  // The indices of the nodes, each after those that it reads, and otherwise as in the file.
  std::vector<int> NodeOrder() const;

  // None if there is no initializer of that name. The first call drops the file's own copy of the
  // data, so that weights are held once.
  std::optional<Tensor> Initializer(const std::string& name);
  bool IsNarrowInitializer(const std::string& name) const;

 private:
  struct Entry {
    wire::TensorProto* proto;
    std::optional<Tensor> value;
  };

  wire::ModelProto proto_;
  std::filesystem::path folder_;
  std::map<std::string, Entry> initializers_;
};

bool IsStandardDomain(const std::string& domain);

}  // namespace netparity::onnx
