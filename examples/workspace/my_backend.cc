#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "netparity/plugin.h"

namespace example {

namespace {

using namespace netparity;

// It runs relu, and leaves the rest to the reference.
class MyBackend final : public Backend {
 public:
  std::string_view name() const override { return "mine"; }
  std::string Description() const override { return "relu in a plain loop"; }

  Support Supports(const Node& node) const override {
    const bool is_relu =
        node.op() == Op(Unary{UnaryKind::kRelu}) && node.output().dtype() == DType::kF32;
    return is_relu ? Support::Yes() : Support::No("it has only a float32 relu");
  }

  Kernel Prepare(const Node& node, std::span<const Operand> /*operands*/) const override {
    const int64_t count = node.output().type().element_count();
    return {.name = "my_relu",
            .input_layouts = RowMajorInputs(node),
            .output_layouts = RowMajorOutputs(node),
            .bind = [count](const Buffers& buffers) -> BoundKernel {
              const auto* x = static_cast<const float*>(buffers.inputs[0]);
              auto* y = static_cast<float*>(buffers.outputs[0]);
              return [=](Data /*data*/) {
                for (int64_t i = 0; i < count; ++i) y[i] = x[i] < 0 ? 0 : x[i];
              };
            }};
  }
};

[[maybe_unused]] const bool kRegistered = RegisterBackend(std::make_unique<MyBackend>());

}  // namespace

}  // namespace example
