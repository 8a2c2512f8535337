#pragma once

#include <string>

#include "formats/model.h"
#include "graph/builder.h"

namespace netparity {

// Builds the nodes for one operator of a file. Whatever has only constant operands is folded by
// the plain loops as it is emitted, so shape arithmetic leaves only its results behind.
class NodeBuilder final : public Builder {
 public:
  NodeBuilder(Graph& graph, const std::string& source, WeightStore* store);

  Values EmitAll(Op op, Values inputs) override;

  // Gives a result of the operator its name from the file.
  Value Named(Value result, const std::string& name);

 private:
  Tensors Fold(const Op& op, const Tensors& operands, const Types& types) const;

  size_t first_value_id_;
  // May be null.
  WeightStore* store_;
};

// Null unless the value is a Constant.
const Tensor* ConstantValue(Value value);

// Throws one error that lists the operators with their counts, unless there are none.
void RefuseOperators(const ByName<int>& counts);

}  // namespace netparity
