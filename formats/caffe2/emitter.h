#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "formats/caffe2/net.h"
#include "formats/caffe2/wire.pb.h"
#include "graph/graph.h"

namespace netparity::caffe2 {

using Names = std::vector<std::string>;

struct NamedArgument {
  const char* name;
  std::variant<int64_t, float, Ints, std::string> value;
};
void AddArgument(wire::OperatorDef& op, const NamedArgument& argument);

// Writes the operators for one graph node after another, and keeps all their blobs apart.
class Emitter {
 public:
  explicit Emitter(const Graph& graph);

  // A constant gets its fill when it is first asked for.
  std::string Blob(Value value);
  Names Blobs(const Values& values);
  // For a result that is left in a blob that another value had.
  void SetBlob(Value value, const std::string& blob) { blobs_[value.id()] = blob; }
  std::string NewBlob(const std::string& wanted) { return names_.Claim(wanted); }
  std::string Fill(const std::string& wanted, const Tensor& value);

  wire::OperatorDef& Add(const char* type, const Names& inputs, const Names& outputs,
                         const std::vector<NamedArgument>& arguments = {});

  NetPair Finish() &&;

 private:
  const Graph* graph_;
  wire::NetDef predict_;
  wire::NetDef init_;
  std::vector<std::string> blobs_;
  UniqueNames names_;
};

}  // namespace netparity::caffe2
