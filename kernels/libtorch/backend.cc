// The reference as a backend: it runs the nodes that are placed nowhere else.

#include "kernels/backend.h"

#include <cstring>

#include "graph/error.h"
#include "kernels/libtorch/evaluate_op.h"

namespace netparity {
namespace {

BoundKernel Bind(const Op& op, const Types& types, const Buffers& buffers) {
  Tensors inputs;
  for (size_t i = 0; i < types.size(); ++i) {
    inputs.push_back(Tensor::Borrowing(types[i], const_cast<void*>(buffers.inputs[i])));
  }
  return [op, inputs, outputs = buffers.outputs](Data /*data*/) {
    const Tensors results = EvaluateOp(op, inputs);
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i].size() > 0) std::memcpy(outputs[i], results[i].data(), results[i].byte_size());
    }
  };
}

class LibTorchBackend final : public Backend {
 public:
  std::string_view name() const override { return kReferenceBackend; }

  std::string Description() const override {
    return fmt::format("the reference: LibTorch {}, one operator at a time, without oneDNN",
                       LibTorchVersion());
  }

  std::string InstructionSet() const override { return LibTorchInstructionSet(); }

  Support Supports(const Node& /*node*/) const override { return Support::Yes(); }

  Kernel Prepare(const Node& node, std::span<const Operand> /*operands*/) const override {
    return {.name = "aten",
            .input_layouts = RowMajorInputs(node),
            .output_layouts = RowMajorOutputs(node),
            .keeps_finite = false,
            .bind = std::bind_front(Bind, node.op(), node.input_types())};
  }
};

[[maybe_unused]] const bool kRegistered = RegisterBackend(std::make_unique<LibTorchBackend>());

}  // namespace
}  // namespace netparity
