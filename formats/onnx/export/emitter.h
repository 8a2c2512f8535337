#pragma once

#include <string>
#include <variant>
#include <vector>

#include "formats/onnx/export/writer.h"
#include "graph/graph.h"

namespace netparity::onnx {

// Unless a node needs a later one.
inline constexpr int64_t kExportOpset = 21;

using Names = std::vector<std::string>;

struct Attribute {
  const char* name;
  std::variant<int64_t, float, Ints, std::string> value;
};

// Writes the ONNX nodes for one graph node after another, and keeps all their names apart.
class Emitter {
 public:
  explicit Emitter(const Graph& graph);

  // What is emitted next is named after this node.
  void Begin(const Node& node) { node_ = &node; }
  const Node& node() const { return *node_; }

  // A constant is written when it is first asked for.
  std::string Name(Value value);
  std::string Input(size_t index) { return Name(node_->input(index)); }
  Names Inputs();
  std::string Literal(const Tensor& value);
  std::string Literal(const Ints& values) {
    return Literal(Tensor::Of({std::ssize(values)}, values));
  }

  // A step on the way, with results under new names.
  Names Parts(const char* type, const Names& inputs, size_t count,
              const std::vector<Attribute>& attributes = {});
  std::string Part(const char* type, const Names& inputs,
                   const std::vector<Attribute>& attributes = {}) {
    return Parts(type, inputs, 1, attributes)[0];
  }
  // The step that gives the node's result `index`.
  std::string Result(const char* type, const Names& inputs,
                     const std::vector<Attribute>& attributes = {}, size_t index = 0);

  // The attributes of a Cast.
  std::vector<Attribute> CastTo(DType dtype, bool saturates = false);
  void RequireOpset(int64_t opset) { writer_.RaiseOpset(opset); }

  // Adds what gives the outputs their names.
  Writer Finish() &&;

 private:
  void Add(const char* type, const Names& inputs, const Names& outputs,
           const std::vector<Attribute>& attributes);

  const Graph* graph_;
  const Node* node_ = nullptr;
  Writer writer_{kExportOpset};
  std::vector<std::string> names_;
  UniqueNames value_names_;
  UniqueNames node_names_;
};

// Spells the emitter's present node, which has nothing fused into it.
void ExportNode(Emitter& out);
// Whether ExportNode takes it whole.
bool HasSpelling(const Node& node);

}  // namespace netparity::onnx
