#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/onnx/onnx.pb.h"
#include "formats/onnx/tensors.h"

namespace netparity::onnx {

// The oldest that has the opset, so that old runtimes load what they can. Before 4, initializers
// had to be inputs too.
int64_t IrVersion(int64_t opset);

// Puts a model together and saves it.
class Writer {
 public:
  explicit Writer(int64_t opset);

  // To at least that.
  void RaiseOpset(int64_t opset);
  // For nodes of that model, which may be of other domains or call its functions.
  void ShareOperatorsWith(const wire::ModelProto& other, bool with_functions);

  void AddInput(const std::string& name, const TensorType& type);
  void AddOutput(const std::string& name, const TensorType& type);
  void AddInitializer(const std::string& name, const Tensor& value) {
    initializers_.emplace_back(name, value);
  }
  wire::NodeProto& AddNode() { return *model_.mutable_graph()->add_node(); }

  // For declarations that are copied from another model.
  wire::GraphProto& graph() { return *model_.mutable_graph(); }

  // Gives all values so far their ShortName.
  void ShortenNames();

  // Weights that protobuf's 2 GB could not hold go into PATH.data.
  void Save(const std::filesystem::path& path) &&;

 private:
  wire::ModelProto model_;
  std::vector<std::pair<std::string, Tensor>> initializers_;
};

}  // namespace netparity::onnx
