// A model as far as it is the same for every shape: its graph, the bodies of its nodes and its
// functions, each with its nodes in order and matched to their lowerings.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>

#include "formats/onnx/model_file.h"
#include "formats/onnx/nodes.h"
#include "formats/onnx/operators/operators.h"

namespace netparity::onnx {

struct Body {
  struct Step {
    const wire::NodeProto* proto;
    // Null for a call of a function.
    const Operator* rule;
    std::string name;
    // With its domain.
    std::string type;
    // How messages name it.
    std::string context;
    // For a small Constant, the output of an earlier one that has the same value, if there is one.
    std::string_view repeats;
  };

  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  absl::flat_hash_map<std::string_view, const wire::TensorProto*> initializers;
  // In an order in which they can run.
  std::vector<Step> steps;
  // By name, the last step that reads a value. For an output that is past the end.
  absl::flat_hash_map<std::string_view, size_t> last_readers;
  int64_t opset = 0;
  // Null for a graph.
  const wire::FunctionProto* function = nullptr;
};

// Whether its first output is all a random draw, which a caller may give in its place.
inline bool Draws(const Body::Step& step) {
  return step.type.starts_with("Random") || step.type == "Bernoulli" || step.type == "Multinomial";
}

// Counts how deep bodies and calls lie for as long as it lives, and refuses to go too deep.
class Nesting {
 public:
  explicit Nesting(int& depth);
  ~Nesting() { --*depth_; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

 private:
  int* depth_;
};

class Program {
 public:
  // Throws one error that lists every operator and element type that is not supported.
  Program(const std::filesystem::path& path, Weights weights);

  const ModelFile& file() const { return file_; }
  const Body& main() const { return BodyOf(file_.graph()); }
  const Body& BodyOf(const wire::GraphProto& graph) const { return graphs_.at(&graph); }
  const Body& FunctionFor(const wire::NodeProto& call) const;

  // Of the main graph, by node.
  const std::shared_ptr<ByName<std::string>>& operator_types() const { return operator_types_; }

  // Whether an input or a weight is a 16-bit float. A cast to one is then a part of its arithmetic.
  bool has_half_floats() const { return has_half_floats_; }

 private:
  void AddGraph(const wire::GraphProto& graph, int64_t opset);
  void AddSteps(const NodeList& nodes, Body& body);
  void AddBodies(const google::protobuf::RepeatedPtrField<wire::AttributeProto>& attributes,
                 int64_t opset);
  void FindRepeatedConstants(Body& body) const;
  void NoteElementType(int64_t element_type);
  void RefuseWhatIsMissing() const;

  ModelFile file_;
  std::map<const wire::GraphProto*, Body> graphs_;
  ByName<Body> functions_;
  std::shared_ptr<ByName<std::string>> operator_types_ = std::make_shared<ByName<std::string>>();
  // A function that nothing calls may hold any operator.
  std::set<const Body*> called_;
  int depth_ = 0;
  ByName<int> missing_operators_;
  std::set<std::string> missing_types_;
  bool has_half_floats_ = false;
};

}  // namespace netparity::onnx
