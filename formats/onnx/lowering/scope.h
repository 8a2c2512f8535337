// The names of one run of a graph, a body or a function.
#pragma once

#include "formats/onnx/lowering/program.h"

namespace netparity::onnx {

class Scope {
 public:
  // A body sees the names of its `outer` scope. A function has none.
  Scope(const Body& body, Scope* outer) : body_(&body), outer_(outer) {
    data_.reserve(2 * body.steps.size());
  }

  const Body& body() const { return *body_; }

  // The name outlives the scope.
  void Define(std::string_view name, Datum datum);
  // For an output that no lowering gives. Reading it is that error.
  void Refuse(std::string_view name, std::string error) { refused_[name] = std::move(error); }
  // Null unless it was defined in this very scope.
  const Datum* Own(std::string_view name) const;
  // Likewise, in one around it.
  const Datum* Outer(std::string_view name) const;

  // An initializer becomes a constant of the graph when it is first asked for.
  std::optional<Datum> Find(std::string_view name, const ModelFile& file, Graph& graph);

  // Adds the tensors that `step` or a later one may read.
  void AddLive(size_t step, Values& live) const;

 private:
  const Body* body_;
  Scope* outer_;
  absl::flat_hash_map<std::string_view, Datum> data_;
  absl::flat_hash_map<std::string_view, std::string> refused_;
};

void AddTensors(const Datum& datum, Values& tensors);

}  // namespace netparity::onnx
