// Arrays as files hold them.
#pragma once

#include <bit>
#include <string_view>

#include "graph/tensor.h"

namespace netparity {

// In the `stored` type, narrow or not. Throws unless `bytes` has just the size that the shape
// needs.
Tensor DecodeTensor(DType stored, const Shape& shape, std::string_view bytes,
                    std::endian order = std::endian::little);

inline Tensor InWideType(const Tensor& tensor) {
  return tensor.ConvertedTo(WideType(tensor.dtype()));
}

}  // namespace netparity
