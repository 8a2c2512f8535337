// NumPy's .npy format: versions 1 to 3, either byte order, C or Fortran order.
#pragma once

#include <string>
#include <string_view>

#include "graph/tensor.h"

namespace netparity {

Tensor ParseNpy(std::string_view bytes);
// The size that the header among a file's first bytes promises.
size_t NpyFileSize(std::string_view head);
std::string SerializeNpy(const Tensor& given);

}  // namespace netparity
