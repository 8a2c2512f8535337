#include "graph/ops/random.h"

#include <cmath>
#include <numbers>
#include <random>

#include "graph/error.h"
#include "graph/support/random.h"

namespace netparity {

void RandomDraw::Fields(FieldVisitor& visit) {
  visit("is_normal", is_normal);
  visit("shape", shape);
  visit("stream", stream);
}

Types RandomDraw::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  Require(operands[0] == TensorType{DType::kI64, {}}, "the seed must be i64[], got {}",
          operands[0]);
  return {{DType::kF32, shape}};
}

void RandomDraw::Fill(int64_t seed, std::span<float> values) const {
  // With seed 0, uniform draws are those of NumPy's generator seeded with `stream`. ONNX's own
  // evaluator and its tests of Dropout use that one.
  std::mt19937 words(static_cast<uint32_t>(seed == 0 ? stream : RandomWord(seed, stream)));
  const auto uniform = [&] {
    const uint64_t high = words() >> 5U;
    return static_cast<double>((high << 26U) + (words() >> 6U)) * 0x1p-53;
  };
  for (float& value : values) {
    const double first = uniform();
    if (is_normal) {
      value = static_cast<float>(std::sqrt(-2 * std::log1p(-first)) *
                                 std::cos(2 * std::numbers::pi * uniform()));
    } else {
      value = std::min(static_cast<float>(first), std::nextafter(1.0F, 0.0F));
    }
  }
}

}  // namespace netparity
