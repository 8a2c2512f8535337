// An ONNX model in the making. Its nodes are in ONNX's text syntax.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "graph/tensor.h"

namespace netparity::onnx_generator {

struct Port {
  std::string name;
  // With each symbolic size at its first value.
  TensorType type;
  // As they are declared: a number, a symbol or "?".
  std::vector<std::string> extents;
};

struct Draft {
  // Exporters differ in how they write a constant.
  enum class Constants : std::uint8_t { kInitializers, kNodes, kOneOverridable };

  int64_t opset;
  Constants style;
  std::vector<Port> inputs;
  NamedTensors constants;
  std::string nodes;
  std::string functions;
  // Each with its type, once that is known.
  std::vector<std::string> output_names;
  std::map<std::string, Port> known;
  int names_taken = 0;

  std::string NewName(std::string_view stem);
  void Save(const std::filesystem::path& path) const;
};

// As ONNX's text syntax spells it.
std::string TypeName(DType dtype);
// As the attribute `to` of a Cast has it.
int TypeNumber(DType dtype);

}  // namespace netparity::onnx_generator
