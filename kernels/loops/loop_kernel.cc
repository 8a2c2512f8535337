#include "kernels/loops/loop_kernel.h"

#include <utility>

namespace netparity {

Kernel LoopKernel(std::string name, std::vector<std::optional<Layout>> inputs,
                  std::vector<Layout> outputs, Loop loop) {
  return {.name = std::move(name),
          .input_layouts = std::move(inputs),
          .output_layouts = std::move(outputs),
          .bind = [loop = std::move(loop)](const Buffers& buffers) -> BoundKernel {
            return [loop, buffers](Data /*data*/) { loop(buffers); };
          }};
}

Kernel WithCarefulPath(Kernel kernel, Loop careful) {
  kernel.bind = [bind = std::move(kernel.bind),
                 careful = std::move(careful)](const Buffers& buffers) -> BoundKernel {
    return [run = bind(buffers), careful, buffers](Data data) {
      if (data == Data::kFinite) {
        run(data);
      } else {
        careful(buffers);
      }
    };
  };
  return kernel;
}

Loop AsLoop(Kernel kernel) {
  return [bind = std::move(kernel.bind)](const Buffers& buffers) {
    bind(buffers)(Data::kMayHoldNanOrInfinity);
  };
}

Layout ResultLayout(const Node& node, Operands operands) {
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].constant && node.input(i).shape() == node.output().shape())
      return operands[i].layout;
  }
  return Layout::RowMajor(node.output().rank());
}

}  // namespace netparity
