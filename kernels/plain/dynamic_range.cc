#include <algorithm>
#include <cmath>

#include "kernels/plain/kernels.h"

namespace netparity::plain {

std::pair<float, int32_t> ScaleAndZero(float least, float most) {
  constexpr float kHighest = 255;
  const float scale = most == least ? 1 : (most - least) / kHighest;
  const float zero = -least / scale;
  return {scale, zero > 0 ? static_cast<int32_t>(std::nearbyint(std::min(zero, kHighest))) : 0};
}

Kernel Prepare(const DynamicRange& /*op*/, const Node& node, Operands operands) {
  const size_t count = node.input(0).type().element_count();
  return DispatchDType(node.input(0).dtype(), [&]<typename T> {
    return LoopKernel("loop:range", {operands[0].layout}, RowMajorOutputs(node),
                      [count](const Buffers& buffers) {
                        float least = 0;
                        float most = 0;
                        for (const T x : std::span(InputAs<T>(buffers, 0), count)) {
                          least = std::min(least, static_cast<float>(x));
                          most = std::max(most, static_cast<float>(x));
                        }
                        const auto [scale, zero] = ScaleAndZero(least, most);
                        *OutputAs<T>(buffers) = static_cast<T>(scale);
                        *OutputAs<int32_t>(buffers, 1) = zero;
                      });
  });
}

}  // namespace netparity::plain
