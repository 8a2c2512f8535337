// The closed set of operators. The reference backend visits it with no default case, so an
// operator without a reference kernel fails to compile.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/ops/elementwise.h"
#include "graph/ops/leaves.h"
#include "graph/ops/linear.h"
#include "graph/ops/movement.h"
#include "graph/ops/normalization.h"
#include "graph/ops/spatial.h"

namespace netparity {

using Op = std::variant<Input, Constant,                                     //
                        Unary, Binary, Dropout,                              //
                        Conv, Pool, Linear,                                  //
                        BatchNorm, BatchNormTraining, Lrn, Softmax,          //
                        Identity, Copy, Reshape, Transpose, Concat, Slice>;  //

std::string_view OpName(const Op& op);

// The name with what a reader wants to know beside it: "Conv+add+relu", "Pool:max".
std::string OpSummary(const Op& op);

// One of each operator, with default attributes.
std::vector<Op> AllOps();

// The types of the results. Throws, naming the operator, if the operands do not suit it.
Types InferTypes(const Op& op, TypeSpan operands);

// Spells out the attributes whose defaults depend on the operands' rank.
void FillDefaults(Op& op, TypeSpan operands);

void VisitFields(Op& op, FieldVisitor& visitor);

// Null for an operator that takes no post-ops.
const PostOps* PostOpsOf(const Op& op);
PostOps* PostOpsOf(Op& op);

}  // namespace netparity
