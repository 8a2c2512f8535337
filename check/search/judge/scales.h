// The size against which the error of each element of an output is measured.
#pragma once

#include <vector>

#include "graph/tensor.h"

namespace netparity::search {

// An element's own magnitude. In a large tensor some elements are near 0 by chance, so there it is
// at least what is typical of its like: masked logits or a column of large amounts are unlike the
// rest. `values` is a float64 tensor.
std::vector<double> ElementScales(const Tensor& values);

// What the smaller of the tensor's values are like, and at most 1.
double SmallMagnitude(const Tensor& tensor);

}  // namespace netparity::search
