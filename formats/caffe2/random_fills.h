// Caffe2's random fills. With the same seed they give Caffe2's values, to rounding error.
#pragma once

#include "graph/tensor.h"

namespace netparity::caffe2 {

Tensor UniformFill(const Shape& shape, float min, float max, uint32_t seed);
Tensor GaussianFill(const Shape& shape, float mean, float deviation, uint32_t seed);
// Uniform within sqrt(3 / fan_in).
Tensor XavierFill(const Shape& shape, uint32_t seed);
// Normal with deviation sqrt(2 / fan_out).
Tensor MsraFill(const Shape& shape, uint32_t seed);

}  // namespace netparity::caffe2
