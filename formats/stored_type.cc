#include "formats/stored_type.h"

#include <algorithm>

#include "graph/error.h"

namespace netparity {

Tensor DecodeTensor(DType stored, const Shape& shape, std::string_view bytes, std::endian order) {
  const size_t width = ByteSize(stored);
  const size_t needed = ElementCount(shape) * width;
  Require(bytes.size() == needed, "shape {} needs {} bytes of data, got {}", ToString(shape),
          needed, bytes.size());
  Tensor tensor(TensorType{stored, shape});
  const std::span to(static_cast<char*>(tensor.mutable_data()), needed);
  std::ranges::copy(bytes, to.begin());
  for (size_t at = 0; order != std::endian::native && at < needed; at += width)
    std::ranges::reverse(to.subspan(at, width));
  if (stored == DType::kBool) std::ranges::replace_if(to, std::identity(), 1);
  return tensor;
}

}  // namespace netparity
