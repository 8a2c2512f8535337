// Lowers a program's nodes one after another, for one set of input types. Bodies and functions are
// lowered in place each time that they run, so the graph has no control flow.
#pragma once

#include <set>

#include "formats/onnx/input_types.h"
#include "formats/onnx/lowering/program.h"

namespace netparity::onnx {

// Thrown when a shape depends on these inputs, and nothing answers questions. The import starts
// again with them as constants, so that all that follows from them folds in the model's own
// precision.
struct NeedsValues {
  std::set<std::string> inputs;
};

// Fills in the model's graph and its draws, and adds to its notes. `fixed` holds the inputs that
// are constants.
void LowerProgram(const Program& program, const ImportOptions& options,
                  const std::vector<TypedInput>& inputs, const NamedTensors& fixed, Model& model);

}  // namespace netparity::onnx
