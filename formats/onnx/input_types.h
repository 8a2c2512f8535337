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

// A graph has only tensors, so each item of a sequence is an input or an output of its own. An item
// with no number, "x[]", says that an input is an empty sequence or an absent optional.
std::string ItemName(std::string_view sequence, std::optional<size_t> index);

bool IsSequence(const ::onnx::ValueInfoProto& value);

// Of the tensor, or of the tensors in a sequence. Throws if it is no number.
DType DeclaredDType(const ::onnx::ValueInfoProto& value);

struct TypedInput {
  std::string name;
  // It may be narrow.
  TensorType type;
  // The file's input that this is an item of, if any.
  std::string sequence;
};

// In the model's order. An input that has an initializer is left out unless the options name it.
// A symbolic dimension takes its size from the options, or else is 1, with a note.
std::vector<TypedInput> ResolveInputs(const ::onnx::GraphProto& graph, const ImportOptions& options,
                                      std::vector<std::string>& notes);

Declaration DeclarationOf(const ::onnx::ValueInfoProto& value);
Interface InterfaceOf(const ::onnx::GraphProto& graph, int64_t ir_version);
bool HasOpenSizes(const ::onnx::GraphProto& graph);

}  // namespace netparity::onnx
