#include "formats/caffe2/random_fills.h"

#include <cmath>
#include <numbers>
#include <random>

#include "graph/error.h"

namespace netparity::caffe2 {
namespace {

// std::mt19937 with 32-bit state, which is twice as fast and gives the same stream.
using Twister = std::mersenne_twister_engine<uint32_t, 32, 624, 397, 31, 0x9908B0DF, 11, 0xFFFFFFFF,
                                             7, 0x9D2C5680, 15, 0xEFC60000, 18, 1812433253>;

float Draw(Twister& twister) { return static_cast<float>(twister() & 0xFFFFFF) * 0x1p-24F; }

// The element count without one axis.
float Fan(const Shape& shape, size_t axis) {
  Require(axis < shape.size(), "shape {} has too few dimensions", ToString(shape));
  const int64_t fan = ElementCount(shape) / std::max<int64_t>(shape[axis], 1);
  return static_cast<float>(std::max<int64_t>(fan, 1));
}

}  // namespace

Tensor UniformFill(const Shape& shape, float min, float max, uint32_t seed) {
  Tensor tensor(TensorType{DType::kF32, shape});
  Twister twister(seed);
  for (float& value : tensor.mutable_values<float>()) value = min + (Draw(twister) * (max - min));
  return tensor;
}

Tensor GaussianFill(const Shape& shape, float mean, float deviation, uint32_t seed) {
  Tensor tensor(TensorType{DType::kF32, shape});
  const std::span values = tensor.mutable_values<float>();
  Twister twister(seed);
  for (size_t i = 0; i < values.size(); i += 2) {
    const float angle = 2 * std::numbers::pi_v<float> * Draw(twister);
    const float radius = deviation * std::sqrt(-2 * std::log(1 - Draw(twister)));
    const float cosine = std::cos(angle);
    const float sine = std::sin(angle);
    values[i] = mean + (radius * cosine);
    if (i + 1 < values.size()) values[i + 1] = mean + (radius * sine);
  }
  return tensor;
}

Tensor XavierFill(const Shape& shape, uint32_t seed) {
  const float limit = std::sqrt(3 / Fan(shape, 0));
  return UniformFill(shape, -limit, limit, seed);
}

Tensor MsraFill(const Shape& shape, uint32_t seed) {
  return GaussianFill(shape, 0, std::sqrt(2 / Fan(shape, 1)), seed);
}

}  // namespace netparity::caffe2
