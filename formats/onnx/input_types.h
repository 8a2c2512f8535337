// Gives a model's inputs concrete types.
#pragma once

#include <string>
#include <vector>

#include "formats/model.h"

namespace onnx {
class GraphProto;
class ValueInfoProto;
}  // namespace onnx

namespace netparity::onnx {

// Throws unless it is a tensor of a type that the graph has.
DType DeclaredDType(const ::onnx::ValueInfoProto& value);

struct TypedInput {
  std::string name;
  TensorType type;
};

// In the model's order. An input that has an initializer is left out unless the options name it.
// A symbolic dimension takes its size from the options, or else is 1, with a note.
std::vector<TypedInput> ResolveInputs(const ::onnx::GraphProto& graph, const ImportOptions& options,
                                      std::vector<std::string>& notes);

Declaration DeclarationOf(const ::onnx::ValueInfoProto& value);
Interface InterfaceOf(const ::onnx::GraphProto& graph, int64_t ir_version);
bool HasOpenSizes(const ::onnx::GraphProto& graph);

}  // namespace netparity::onnx
